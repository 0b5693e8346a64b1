import { execFile } from 'node:child_process'
import { readFileSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { BIN } from '../../support/cli.ts'
import { tempFolder } from '../../support/folders.ts'
import { testServer } from '../../support/server.ts'
import { standIn } from '../../support/vitest-stand-in.ts'

test.skipIf(process.platform === 'win32')("the manual's client prints a reply", async () => {
  const page = readFileSync(new URL('../../../docs/protocol.md', import.meta.url), 'utf8')
  const tools = tempFolder({ 'client.mjs': /```js\n(.*?)```/s.exec(page)[1] })
  symlinkSync(BIN, join(tools, 'reprise'))
  const model = await standIn(['Hello to you.'])
  const { environment, folder } = testServer({ env: model.env })

  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(tools, 'client.mjs'), 'Hi'],
    {
      cwd: folder,
      env: { ...environment, PATH: tools + delimiter + environment.PATH },
    },
  )
  expect([model.turns[0].lastText, stdout]).toEqual(['Hi', 'Hello to you.\n[completed]\n'])
})
