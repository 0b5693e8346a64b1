import { deepStrictEqual } from 'node:assert'
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { connect } from '../../src/main/engine/api/connect.ts'
import { createEngine } from '../../src/main/engine/engine.ts'
import { parseJson } from '../../src/shared/json.ts'
import { PROTOCOL_VERSION, withMethods } from '../../src/shared/protocol/client.ts'
import { checkNotification, checkResult } from '../../src/shared/protocol/schema/checks.ts'
import { cleanEnvironment } from './environment.ts'
import { tempFolder } from './folders.ts'
import { standIn } from './vitest-stand-in.ts'

export const message = (text) => ({ id: randomUUID(), content: [{ type: 'text', text }] })

/** A started engine that is closed when the test ends. `client` is a client of it. */
export async function testEngine({ home = tempFolder(), env = {}, ...options } = {}) {
  const engine = createEngine({ home, env: cleanEnvironment(env), resident: false, ...options })
  onTestFinished(() => engine.close())
  const client = connectOverJson(engine)
  const alerts = []
  client.on('engine', (event) => event.type === 'alert' && alerts.push(event.message))
  await client.initialize({ version: PROTOCOL_VERSION })
  return Object.assign(engine, { client, alerts })
}

/**
 * A client whose every message makes the trip through JSON and the checks on what a host sends,
 * and fails if either would change it.
 */
export function connectOverJson(engine, onCall = () => {}) {
  const direct = connect(engine)
  return withMethods({
    async call(name, params) {
      const result = throughJson(await direct.call(name, throughJson(params)))
      onCall(name)
      return throughCheck(checkResult, name, result)
    },
    on: (name, listener) =>
      direct.on(name, (data) => listener(throughCheck(checkNotification, name, throughJson(data)))),
    close: direct.close,
  })
}

/** The end of a run may be the session's whole state, whose `status` is no part of its type. */
const withoutPaused = (value) =>
  JSON.stringify(value, (key, it) => (key === 'status' && it === 'paused' ? undefined : it))

function throughCheck(check, name, value) {
  const [checked, sent] = [check(name, structuredClone(value)), value].map(withoutPaused)
  // A field that goes missing here is not in its type, or `npm run protocol` is due.
  deepStrictEqual(parseJson(checked), parseJson(sent))
  return value
}

function throughJson(value) {
  if (value === undefined) return undefined
  const copy = JSON.parse(JSON.stringify(value))
  deepStrictEqual(copy, withoutUndefined(value))
  return copy
}

function withoutUndefined(value) {
  if (Array.isArray(value)) return value.map(withoutUndefined)
  if (value?.constructor !== Object) return value
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return Object.fromEntries(fields.map(([name, field]) => [name, withoutUndefined(field)]))
}

/**
 * A stand-in that plays `script`, an engine on it, and a session that approves everything.
 * Options: `files`, `settings`, `options` (the session's), `server` (the stand-in's), `env`, `resident`.
 */
export async function testSession(
  script,
  { files, settings, options, env, resident = false, wait = false, ...rest } = {},
) {
  const server = await standIn(script, rest.server)
  const home = tempFolder()
  const folder = tempFolder(files)
  if (settings) writeFileSync(join(home, 'settings.json'), JSON.stringify(settings))
  const engine = await testEngine({ home, env: { ...server.env, ...env }, resident, wait })
  const { client } = engine
  const { id } = await client.createSession({ folder, options: { approve: 'all', ...options } })
  return { server, home, folder, engine, client, id, ...sessionControls(engine, id) }
}

export function sessionControls(engine, id) {
  const { client } = engine
  const entries = async () => (await engine.store.wholeTranscript(id)).entries
  const session = () => engine.store.getSession(id)
  /** Resolves to the session's state once its run, if it has one, has ended. */
  async function settled() {
    await client.waitForRun({ sessionId: id })
    return (await session()).state
  }
  return {
    entries,
    session,
    settled,
    /** Sends without waiting for the run. */
    start: (text, options) => client.send({ sessionId: id, message: message(text), ...options }),
    say: (text) => client.send({ sessionId: id, message: message(text) }).then(settled),
    resume: () => client.resume({ sessionId: id }).then(settled),
    live: () => engine.store.foldJournal(id),
    notices: async (type) =>
      (await entries()).flatMap(({ notice }) => (notice?.type === type ? [notice] : [])),
  }
}
