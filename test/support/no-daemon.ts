// The tests leave no resident process behind. Those in test/daemon start their own, in a folder of their own.
process.env.DGR_DAEMON = "0";
