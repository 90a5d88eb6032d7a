import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1024, height: 720 },
    launchOptions: { executablePath: process.env.RNC_CHROMIUM ?? "/usr/bin/chromium" },
  },
});
