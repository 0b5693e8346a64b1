/** Images and audio live beside the database, each under the hash of its content. */

import { createHash } from 'node:crypto'
import { mkdir, utimes } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { codeOf, messageOf, UserError } from '../../../shared/errors.ts'
import { isStoredName } from '../../../shared/model/parts.ts'
import { syncFolder } from '../system/files.ts'
import { readFile } from '../system/open-files.ts'
import { replaceFile } from '../system/replace-file.ts'

export const filesFolder = (home: string): string => join(home, 'files')

/** Refuses any name that `storeFile` could not have made, so a name never leads out of the store. */
export function storedPath(home: string, file: string): string {
  if (!isStoredName(file)) throw new UserError(`"${file}" is not the name of a stored file.`)
  return join(filesFolder(home), file)
}

const nameOf = (bytes: Uint8Array, ext: string) =>
  `${createHash('sha256').update(bytes).digest('hex')}.${ext}`

/**
 * Resolves to the file's name once it is safely on disk. The file then counts as new, even if it
 * was there already, which keeps it from being swept while the caller stores a reference to it.
 */
export async function storeFile(home: string, bytes: Uint8Array, ext: string): Promise<string> {
  const file = nameOf(bytes, ext)
  const path = storedPath(home, file)
  if ((await touch(path)) && (await holds(path, bytes))) return file

  const folder = filesFolder(home)
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await replaceFile(path, bytes, 0o600)
    await syncFolder(folder)
  } catch (error) {
    const cause = codeOf(error)
    if (!cause) throw error
    throw new UserError(
      `A file could not be saved in ${folder} (${cause}); check its free space and permissions.`,
      { cause: error },
    )
  }
  return file
}

/** For a file out of another store. */
export async function storeNamedFile(home: string, file: string, bytes: Uint8Array): Promise<void> {
  const ext = extname(file).slice(1)
  if (nameOf(bytes, ext) !== file) throw new UserError(`This is not the content of ${file}.`)
  await storeFile(home, bytes, ext).catch((error: unknown) => {
    // By this code, the sender knows to try again.
    throw new UserError(messageOf(error), { code: 'storage', cause: error })
  })
}

/** Those that are there count as new, as after `storeFile`. */
export async function missingFiles(home: string, files: readonly string[]): Promise<string[]> {
  const areThere = await Promise.all(files.map((file) => touch(storedPath(home, file))))
  return files.filter((_, index) => !areThere[index])
}

function touch(path: string): Promise<boolean> {
  const now = new Date()
  return utimes(path, now, now).then(
    () => true,
    () => false,
  )
}

/** A stored file may have been emptied or altered since. */
const holds = (path: string, bytes: Uint8Array): Promise<boolean> =>
  readFile(path).then(
    (stored) => stored.equals(bytes),
    () => false,
  )
