import { Search } from 'lucide-react'
import { type KeyboardEvent, useEffect, useRef } from 'react'
import { MAX_SEARCH_CHARS } from '../../../shared/model/search.ts'
import { workspaceKey, workspaceLabel } from '../../../shared/model/workspaces.ts'
import { plural } from '../../../shared/text.ts'
import { useReachedMachines } from '../../stores/hosts.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { useTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Input, Select } from '../../ui/fields.tsx'
import { isKey } from '../../ui/keys.ts'
import { Page } from '../../ui/page.tsx'
import { Callout, EmptyState } from '../../ui/status.tsx'
import { Unreached } from '../hosts/link-line.tsx'
import { Hits } from './hits.tsx'
import { resultsOf, search, showMore, useSearch } from './search-store.ts'
import styles from './search.module.css'

const workspaceWith = (key: string) =>
  useSessionList.getState().workspaces.find((each) => workspaceKey(each) === key) ?? null

export default function SearchScreen() {
  const workspace = useSearch(({ query }) => query.workspace)
  const machines = useReachedMachines()
  const typed = useTyped({ field: 'search' })
  const workspaces = useSessionList((list) => list.workspaces)
  const screen = useRef<HTMLElement>(null)
  const options = [
    { value: '', label: 'All workspaces' },
    ...workspaces.map((each) => ({ value: workspaceKey(each), label: workspaceLabel(each) })),
  ]

  useEffect(() => {
    screen.current?.querySelector('input')?.focus()
    screen.current?.querySelector('input')?.select()
    // The last search is still there to come back to, but sessions have moved on.
    const chosen = useSearch.getState().query.workspace
    search({ workspace: chosen && workspaceWith(workspaceKey(chosen)) })
  }, [])

  useEffect(() => search({ text: typed.text, machines }), [typed.text, machines])

  function moveFocus(event: KeyboardEvent<HTMLElement>): void {
    const stops = [...(screen.current?.querySelectorAll<HTMLElement>('input, li > button') ?? [])]
    const at = stops.indexOf(event.currentTarget)
    const step = Number(isKey(event, 'ArrowDown')) - Number(isKey(event, 'ArrowUp'))
    if (at === 0 && isKey(event, 'Enter')) stops[1]?.click()
    if (step === 0) return
    event.preventDefault()
    stops[at + step]?.focus()
  }

  return (
    <Page>
      <search ref={screen} className={styles.screen}>
        <div className={styles.bar}>
          <Input
            type="search"
            aria-label="Search all sessions"
            placeholder="Search messages, tool calls and titles"
            maxLength={MAX_SEARCH_CHARS}
            typed={typed}
            onKeyDown={moveFocus}
          />
          <Select
            aria-label="Workspace"
            options={options}
            value={workspace ? workspaceKey(workspace) : ''}
            onChange={(key) => search({ workspace: workspaceWith(key) })}
          />
        </div>
        <Unreached>Its sessions are not searched.</Unreached>
        <Results onKeyDown={moveFocus} />
      </search>
    </Page>
  )
}

function Results({ onKeyDown }: { onKeyDown: (event: KeyboardEvent<HTMLElement>) => void }) {
  const state = useSearch()
  const { text, workspace } = state.query
  if (text.trim() === '') {
    return (
      <EmptyState icon={Search} title="Search every session">
        Type words, a name from the code or a path. Case and accents do not matter.
      </EmptyState>
    )
  }
  const { hits, hasMore, hasAnswer, awaited, errors } = resultsOf(state)
  if (!hasAnswer) return <output className={styles.count}>Searching…</output>
  const isEmpty = hits.length + awaited.length + errors.length === 0
  return (
    <>
      {errors.map((error) => (
        <Callout key={error} tone="danger">
          {error}
        </Callout>
      ))}
      <output className={isEmpty ? 'visually-hidden' : styles.count}>
        {hasMore ? `The newest ${hits.length} results` : plural(hits.length, 'result')}
        {awaited.length > 0 && `, and still searching ${awaited.join(', ')}…`}
      </output>
      <Hits hits={hits} onKeyDown={onKeyDown} />
      {isEmpty && (
        <EmptyState icon={Search} title="Nothing found">
          All the words must be in one message. Try fewer{workspace && ', or all workspaces'}.
        </EmptyState>
      )}
      {hasMore && (
        <Button className={styles.more} onClick={showMore}>
          Show older results
        </Button>
      )}
    </>
  )
}
