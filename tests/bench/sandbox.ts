import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connect, createEngine } from '../../src/main/engine/engine.ts'
import { redactorFor } from '../../src/main/engine/permissions/secrets.ts'
import { createToolbox } from '../../src/main/engine/run/toolbox.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { cleanEnvironment } from '../support/environment.ts'
import { initRepository, writeFiles } from '../support/git.ts'
import { alternate, timed } from './measure.ts'

const CREDENTIALS = ['.ssh/id', '.gnupg/key', '.aws/credentials', '.docker/config.json', '.npmrc']

/** The median milliseconds for the tool `bash` to run `true` in a repository, in each sandbox and in none. */
export async function measureSandbox(rounds) {
  const user = realpathSync(mkdtempSync(join(tmpdir(), 'reprise-bench-')))
  const folder = join(user, 'project')
  const env = cleanEnvironment({ HOME: user, SHELL: '/bin/sh' })
  const engine = createEngine({ home: join(user, 'reprise'), env, resident: false })
  try {
    writeFiles(user, Object.fromEntries(CREDENTIALS.map((path) => [path, ''])))
    mkdirSync(folder)
    initRepository(folder)
    const client = connect(engine)
    await client.initialize({ version: PROTOCOL_VERSION })
    const session = await client.createSession({ folder, options: { approve: 'auto' } })
    const { signal } = new AbortController()
    const context = { engine, session, settings: engine.settings(), history: [], signal }
    const tools = await createToolbox({
      ...context,
      redact: redactorFor(engine, context.settings),
    }).all()
    const bash = tools.find(({ spec }) => spec.name === 'bash')
    const run = (confinement) => async () => ({
      ms: await timed(async () => {
        const call = await bash.prepare({ command: 'true' })
        const { isError, content } = await call.run({ signal, onOutput() {}, confinement })
        if (isError) throw new Error(content[0].text)
      }),
    })
    const probeMs = await timed(() => client.getSandbox({}))
    const figures = await alternate(rounds, {
      bare: run(undefined),
      workspace: run({ files: 'workspace', network: false }),
      readOnly: run({ files: 'read-only', network: false }),
    })
    return { ...figures, probeMs }
  } finally {
    await engine.close()
    rmSync(user, { recursive: true, force: true })
  }
}
