import { defineConfig } from "@playwright/test";

// Playwright is held at 1.64, because later versions send a command that Firefox ESR does not know.
export default defineConfig({
  testDir: "tests",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: { viewport: { width: 1280, height: 800 }, actionTimeout: 20_000 },
  projects: [
    {
      name: "chromium",
      use: { launchOptions: { executablePath: process.env.RNC_CHROMIUM ?? "/usr/bin/chromium" } },
    },
    {
      name: "firefox",
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: process.env.RNC_FIREFOX ?? "/usr/bin/firefox-esr" },
      },
    },
  ],
});
