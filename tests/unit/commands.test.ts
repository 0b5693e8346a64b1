import { expect, test } from 'vitest'
import { COMMANDS } from '../../src/shared/commands.ts'

test.each(['keys', 'label'])('no two commands have the same %s', (field) => {
  const values = Object.values(COMMANDS).flatMap((command) => command[field] ?? [])
  expect(values).toEqual([...new Set(values)])
})
