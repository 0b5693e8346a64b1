import { defineConfig } from 'vitest/config'

// Apart from the other tests, since these need the package registry and take minutes.
export default defineConfig({
  test: { include: ['tests/install/*.test.ts'], testTimeout: 600_000 },
})
