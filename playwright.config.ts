import { defineConfig } from '@playwright/test'

// The specs drive the build in out/, so run `npm run build` first.
export default defineConfig({
  testDir: 'tests/e2e',
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
})
