/** Picks a folder on a host. The path is typed as in a shell, and the list completes its last part. */

import { Command } from 'cmdk'
import { Check, CornerLeftUp, Folder } from 'lucide-react'
import { type KeyboardEvent, useRef, useState } from 'react'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useIsReached } from '../../stores/hosts.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Input } from '../../ui/fields.tsx'
import { isKey } from '../../ui/keys.ts'
import { Callout } from '../../ui/status.tsx'
import styles from './hosts.module.css'
import { HostLine } from './link-line.tsx'

const MAX_SHOWN = 200

interface Row {
  type: 'choose' | 'up' | 'enter'
  label: string
  path: string
}

const keyOf = ({ type, path }: Row) => JSON.stringify([type, path])

const ICONS = { choose: Check, up: CornerLeftUp, enter: Folder }

function split(typed: string): [folder: string, last: string] {
  if (typed === '~') return ['~/', '']
  const cut = typed.lastIndexOf('/') + 1
  return [typed.slice(0, cut) || '~/', typed.slice(cut)]
}

/** Those that start with it come first. Hidden ones wait for a dot. */
function matching(names: readonly string[], last: string): string[] {
  const wanted = last.toLowerCase()
  const leads = (name: string) => Number(name.toLowerCase().startsWith(wanted))
  return names
    .filter((name) => name.toLowerCase().includes(wanted))
    .filter((name) => !name.startsWith('.') || last.startsWith('.'))
    .sort((a, b) => leads(b) - leads(a))
}

/** Keeps a `~` for as long as the way up stays below it. */
const above = (typed: string, whole: string) =>
  (/^~\/[^/.]/.test(typed) && !typed.includes('/../') ? typed : `${whole}/`).replace(
    /[^/]+\/+$/,
    '',
  )

export default function FolderDialog(props: {
  host: string
  onClose: (folder: string | null) => void
}) {
  const { host, onClose } = props
  const typed = useMachineTyped({ field: 'folder' }, '~/')
  const [folder, last] = split(typed.text)
  const { data, error } = useQuery('listFolders', { folder }, { host })
  const isReached = useIsReached(host)
  const input = useRef<HTMLInputElement>(null)
  const [marked, setMarked] = useState('')
  const [tried, setTried] = useState('')
  const choose = useAction(async () => {
    setTried(typed.text)
    const { path } = await api.at(host).listFolders({ folder: folder + last })
    typed.clear()
    onClose(path)
  })

  const names = matching(data?.names ?? [], last)
  const rows: Row[] = names
    .slice(0, MAX_SHOWN)
    .map((name) => ({ type: 'enter', label: name, path: `${folder}${name}/` }))
  if (data && last === '' && data.path !== '/') {
    rows.unshift({ type: 'up', label: 'The folder above', path: above(folder, data.path) })
  }
  if (data && (last === '' || data.names.includes(last))) {
    rows.unshift({ type: 'choose', label: `Choose ${folder}${last}`, path: folder + last })
  }
  const current = rows.find((row) => keyOf(row) === marked) ?? rows[0]

  function go(path: string): void {
    typed.set(path)
    setMarked('')
    input.current?.focus()
  }

  function onKeyDown(event: KeyboardEvent): void {
    const completes = isKey(event, 'Tab') && last !== '' && current !== undefined
    // The list may not have come yet.
    const chooses = isKey(event, 'Enter') && current === undefined
    if (completes) go(current.type === 'choose' ? `${current.path}/` : current.path)
    if (chooses) choose.run()
    if (completes || chooses) event.preventDefault()
  }

  const more = Math.max(0, names.length - MAX_SHOWN) + (data?.omitted ?? 0)
  const fault = isReached && (error ?? (tried === typed.text && choose.error))
  return (
    <Dialog
      title={`Choose a folder on ${host}`}
      description="Type its path, or walk there with the arrow keys and Enter."
      size="roomy"
      onClose={() => onClose(null)}
      actions={
        <>
          <Button onClick={() => onClose(null)}>Cancel</Button>
          <Button variant="primary" aria-busy={choose.busy} onClick={() => choose.run()}>
            Choose
          </Button>
        </>
      }
    >
      <Command
        className={styles.folders}
        label="Folder"
        shouldFilter={false}
        vimBindings={false}
        value={current ? keyOf(current) : ''}
        onValueChange={setMarked}
      >
        <Command.Input asChild value={typed.text} onValueChange={go} onKeyDown={onKeyDown}>
          <Input typed="filter" ref={input} />
        </Command.Input>
        <Command.List label="Folders">
          {rows.map((row) => {
            const Icon = ICONS[row.type]
            return (
              <Command.Item
                key={keyOf(row)}
                value={keyOf(row)}
                onSelect={() => (row.type === 'choose' ? choose.run() : go(row.path))}
              >
                <Icon aria-hidden />
                <span>{row.label}</span>
              </Command.Item>
            )
          })}
        </Command.List>
        {data && rows.length === 0 && <p>No folder in {folder} has that in its name.</p>}
        {more > 0 && <p>And {more.toLocaleString()} more: type the name.</p>}
      </Command>
      <HostLine />
      {fault && <Callout tone="danger">{fault}</Callout>}
    </Dialog>
  )
}
