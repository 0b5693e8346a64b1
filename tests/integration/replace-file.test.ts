import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  replaceFile,
  replaceFileSync,
  replaceTheirFile,
} from '../../src/main/engine/system/replace-file.ts'
import { tempFolder } from '../support/folders.ts'

const MODULE = new URL('../../src/main/engine/system/replace-file.ts', import.meta.url)

describe.skipIf(process.platform === 'win32').for([
  ['replaceFile', (path, content) => replaceFile(path, content, 0o600)],
  ['replaceFileSync', replaceFileSync],
])('%s', ([name, replace]) => {
  test('keeps mode, owner and link, and makes a new file private', async () => {
    const folder = tempFolder({ old: 'before' })
    const [old, link, fresh] = ['old', 'link', 'fresh'].map((file) => join(folder, file))
    fs.chmodSync(old, 0o766)
    if (process.getuid() === 0) fs.chownSync(old, 12, 34)
    fs.symlinkSync('old', link)
    const { mode, uid, gid } = fs.statSync(old)

    await replace(link, Buffer.from('after'))
    await replace(fresh, Buffer.from('new'))

    expect(fs.readFileSync(old, 'utf8')).toBe('after')
    expect(fs.statSync(old)).toMatchObject({ mode, uid, gid })
    expect(fs.readlinkSync(link)).toBe('old')
    expect(fs.statSync(fresh).mode & 0o777).toBe(0o600)
  })

  test('leaves the file as it was when only part of the new one fits', () => {
    const folder = tempFolder({ file: 'before' })
    const script = `
      const { ${name} } = await import('${MODULE}')
      try { await ${name}('file', Buffer.alloc(100_000)) } catch ({ code }) { console.log(code) }`
    const limited = ['-c', 'ulimit -f 8; exec "$0" -e "$1"', process.execPath, script]
    // Writing the cache at exit would pass the limit too, and be fatal.
    const env = { ...process.env, NODE_DISABLE_COMPILE_CACHE: '1' }

    expect(execFileSync('sh', limited, { cwd: folder, env, encoding: 'utf8' })).toBe('EFBIG\n')
    expect(fs.readdirSync(folder)).toEqual(['file'])
    expect(fs.readFileSync(join(folder, 'file'), 'utf8')).toBe('before')
  })
})

test.skipIf(process.platform === 'win32')(
  'a name may be as long as the system allows',
  async () => {
    const [folder, name] = [tempFolder(), '語'.repeat(85)]
    const path = join(folder, name)
    await replaceTheirFile(tempFolder(), path, Buffer.from('before'))
    fs.chmodSync(path, 0o766)
    await replaceTheirFile(tempFolder(), path, Buffer.from('after'))

    expect(fs.readFileSync(path, 'utf8')).toBe('after')
    expect(fs.statSync(path).mode & 0o777).toBe(0o766)
    expect(fs.readdirSync(folder)).toEqual([name])
  },
)
