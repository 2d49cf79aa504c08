// Builds the wheel: `npm run wheel [-- FOLDER]`, into dist/ by default. pip fetches what the build needs.
import { resolve } from "node:path";
import { findPython, root, run, stop } from "./setup.js";

const folder = process.argv[2] ? resolve(process.env.INIT_CWD ?? ".", process.argv[2]) : resolve(root, "dist");
const args = ["-m", "pip", "wheel", "--disable-pip-version-check", "--no-deps", "--wheel-dir", folder, root];
if (!run(findPython(9), args)) stop("pip could not build the wheel.");
