import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/servers.ts",
    // Tests also wait for timers, so a third keeps two cores busy.
    maxWorkers: 3,
    // No test measures time. These only end one that hangs, however busy the machine is.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    teardownTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
