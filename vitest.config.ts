import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 180_000,
    hookTimeout: 300_000,
    // The default leaves one core idle, which on a small runner is half of them.
    maxWorkers: "100%",
    globalSetup: ["test/support/shared-resident.ts"],
  },
});
