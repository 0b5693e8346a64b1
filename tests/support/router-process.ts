// The app without its windows, as a process that can be killed: an engine, the router and one client.
import { fork } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { withMethods } from '../../src/shared/protocol/client.ts'

const HEARD = ['engine', 'feed', 'hosts', 'connected']

/** Gives a client of it. Calls that are open when it is killed never settle. */
export async function startRouterProcess(env) {
  const child = fork(import.meta.filename, { env, execArgv: [] })
  const heard = new EventEmitter()
  child.on('message', ({ name, data }) => heard.emit(name, data))
  const exited = once(child, 'exit')
  await Promise.race([
    once(heard, 'ready'),
    exited.then(([status]) => Promise.reject(new Error(`The router exited with ${status}.`))),
  ])
  let calls = 0
  return withMethods({
    async call(name, params, host) {
      const id = `call ${calls++}`
      child.send({ id, name, params, host }, () => {})
      const [{ value, failure }] = await once(heard, id)
      if (failure) throw Object.assign(new Error(failure.message), failure)
      return value
    },
    on: (name, listener) => (heard.on(name, listener), () => heard.off(name, listener)),
    kill: () => (child.kill('SIGKILL'), exited),
  })
}

if (import.meta.main) {
  const { startEngine } = await import('../../src/main/engine/index.ts')
  const { createRouter } = await import('../../src/main/desktop/hosts/router.ts')
  const { dispatch } = await import('../../src/shared/protocol/call.ts')
  const { hostCalls } = await import('../../src/shared/protocol/desktop.ts')
  const { failureOf } = await import('../../src/shared/errors.ts')
  const { env } = process
  const engine = await startEngine({ home: env.REPRISE_HOME, env, resident: false })
  const router = createRouter(engine.connect, async () => env)
  await router.start()
  const client = router.connect()
  const handlers = router.hostHandlers(new AbortController().signal)
  for (const name of HEARD) client.on(name, (data) => process.send({ name, data }))
  process.on('message', async ({ id, name, params, host }) => {
    const answer =
      name in hostCalls
        ? dispatch(hostCalls, handlers, name, params)
        : client.call(name, params, host)
    const data = await answer.then(
      (value) => ({ value }),
      (error) => ({ failure: failureOf(error) }),
    )
    process.send({ name: id, data })
  })
  process.on('disconnect', () => process.exit())
  process.send({ name: 'ready' })
}
