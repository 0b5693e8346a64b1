import { expect, test } from 'vitest'
import { testCli } from '../support/cli.ts'
import { standIn } from '../support/vitest-stand-in.ts'

test('reprise search lists each session with its matches', async () => {
  const server = await standIn(['It is in the Café\u001b[2J menu.'])
  const { reprise, folder } = testCli({ env: server.env })
  const [{ id }] = (await reprise('run', '--json', 'Where is the café?')).events

  const found = JSON.parse((await reprise('search', 'CAFE', '--json', '--dir', '.')).stdout)
  expect(found).toMatchObject([{ id, workspace: folder }])
  expect(found[0].matches.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['assistant', 'user']),
  )
  const { stdout } = await reprise('search', 'cafe', '--menu')
  expect(stdout).toMatch(new RegExp(`^${id} .*\n  agent  It is in the Café \\[2J menu.\n$`))
  expect(await reprise('search', '--json', '"a" OR (')).toMatchObject({ status: 0, stdout: '[]\n' })
  for (const words of [['--host'], ['vite', '--host', '0.0.0.0']]) {
    expect(await reprise('search', '--json', ...words)).toMatchObject({ status: 0, stdout: '[]\n' })
  }
  expect(await reprise('search', 'a', '--limit', '0')).toMatchObject({ status: 2 })
})
