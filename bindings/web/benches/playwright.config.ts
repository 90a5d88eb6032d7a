import tests from "../playwright.config";

export default { ...tests, testDir: ".", outputDir: "../test-results", timeout: 300_000 };
