/** Each machine is searched by itself, so that a slow one holds up no other. */

import { create } from 'zustand'
import { coalesce } from '../../../shared/coalesce.ts'
import { isLinkFailure, messageOf } from '../../../shared/errors.ts'
import type { SearchHit, SearchPage } from '../../../shared/model/search.ts'
import type { WorkspaceId } from '../../../shared/model/workspaces.ts'
import { api } from '../../ipc/api.ts'
import { saidOn } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'

interface Query {
  text: string
  /** Null for all. */
  workspace: WorkspaceId | null
  /** Those to ask. Undefined is this one. */
  machines: readonly (string | undefined)[]
}

interface Answer {
  query: Query
  page: SearchPage
  error?: string
}

interface Search {
  query: Query
  /** By machine. Old hits stay until the new ones are here. */
  answers: ReadonlyMap<string | undefined, Answer>
}

const NOTHING: SearchPage = { hits: [], next: null }

/** Outlives the screen, so that the person can look at one hit and come back for the next. */
export const useSearch = create<Search>(() => ({
  query: { text: '', workspace: null, machines: [] },
  answers: new Map(),
}))

const askedOf = ({ text, workspace, machines }: Query) =>
  text.trim() === '' ? [] : machines.filter((host) => !workspace || workspace.host === host)

export function search(changes: Partial<Query>): void {
  const before = useSearch.getState()
  const query = { ...before.query, ...changes }
  const asked = askedOf(query)
  const answers = new Map([...before.answers].filter(([host]) => asked.includes(host)))
  useSearch.setState({ query, answers })
  asked.forEach(load)
}

export function showMore(): void {
  const { query, answers } = useSearch.getState()
  for (const [host, answer] of answers) if (answer.query === query) load(host)
}

const loaders = new Map<string | undefined, () => Promise<void>>()

/** Keys typed during a search lead to one more. */
function load(host: string | undefined): void {
  const loader = loaders.get(host) ?? coalesce(() => loadNextPage(host), showError)
  loaders.set(host, loader)
  void loader()
}

async function loadNextPage(host: string | undefined): Promise<void> {
  const { query, answers } = useSearch.getState()
  const last = answers.get(host)
  const shown = last?.query === query ? last.page : undefined
  if (shown?.next === null || !askedOf(query).includes(host)) return
  const answer: Answer = await api
    .at(host)
    .search({ text: query.text, workspace: query.workspace?.path, before: shown?.next })
    .then(
      ({ hits, next }) => ({ query, page: { hits: [...(shown?.hits ?? []), ...hits], next } }),
      (error: unknown) => ({
        query,
        page: shown ?? NOTHING,
        error: isLinkFailure(error) ? undefined : messageOf(error),
      }),
    )
  useSearch.setState((now) =>
    now.query === query ? { answers: new Map(now.answers).set(host, answer) } : now,
  )
}

const byRank = (a: SearchHit, b: SearchHit) =>
  Number(b.kind === 'title') - Number(a.kind === 'title') || b.at - a.at

/** The answers so far, as one. */
export function resultsOf({ query, answers }: Search) {
  const pages = [...answers.values()].map(({ page }) => page)
  const hits = pages.flatMap((page) => page.hits)
  return {
    hits: pages.length > 1 ? hits.sort(byRank) : hits,
    hasMore: pages.some(({ next }) => next !== null),
    hasAnswer: pages.length > 0 || askedOf(query).length === 0,
    /** The hosts that have yet to answer this query. */
    awaited: askedOf(query).filter(
      (host) => host !== undefined && answers.get(host)?.query !== query,
    ),
    errors: [...answers].flatMap(([host, { error }]) => (error ? [saidOn(host, error)] : [])),
  }
}
