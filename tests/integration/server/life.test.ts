import { expect, test } from 'vitest'
import { isRunning } from '../../support/processes.ts'
import { testServer } from '../../support/server.ts'

test('a relay starts a server that outlives it, until it is stopped', async () => {
  const server = testServer()
  const client = await server.connect()
  expect(await client.listSessions()).toEqual([])
  const pid = server.pid()
  expect(await server.reprise('serve', '--stop')).toMatchObject({ status: 0 })
  expect(isRunning(pid)).toBe(false)
  expect(await client.ended).toEqual({ code: 'link_lost', message: 'The server was stopped.' })
})
