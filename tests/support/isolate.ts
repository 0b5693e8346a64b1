// Keeps every test away from the real home folder, keys, endpoints and proxies.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'
import { INHERITED } from './environment.ts'

for (const name of Object.keys(process.env)) if (INHERITED.test(name)) delete process.env[name]

const home = mkdtempSync(join(tmpdir(), 'reprise-home-'))
process.env.HOME = home
process.env.USERPROFILE = home
process.env.REPRISE_HOME = join(home, 'reprise')
afterAll(() => rmSync(home, { recursive: true, force: true }))
