/** Paths that open in the person's editor. Outside a `FileLinksContext` they are plain text. */

import { Copy, SquareArrowOutUpRight } from 'lucide-react'
import { createContext, type ReactNode, use, useMemo, useSyncExternalStore } from 'react'
import type { FilePlace } from '../../shared/model/context.ts'
import { IconButton } from './button.tsx'
import { useHost } from './machine.ts'
import styles from './file-links.module.css'
import { GrowingText } from './growing-text.tsx'
import { type Mention, mentionsIn, wholeMention } from './paths-in-text.ts'

export interface FileLinks {
  /** Looks the paths up, and again as files change, until the returned function is called. */
  watch(paths: readonly string[], onChange: () => void): () => void
  exists(path: string): boolean
  open(place: FilePlace): void
}

export const FileLinksContext = createContext<FileLinks | null>(null)

/** Those of `places` where a file is, and the way to open one. */
export function useFiles<Place extends FilePlace>(places: readonly Place[]) {
  const links = use(FileLinksContext)
  const key = JSON.stringify(places.map(({ path }) => path))
  const subscribe = useMemo(() => {
    const paths: string[] = JSON.parse(key)
    return (onChange: () => void) =>
      links && paths.length > 0 ? links.watch(paths, onChange) : () => {}
  }, [links, key])
  const answers = () => places.map(({ path }) => Number(links?.exists(path) ?? false)).join('')
  const found = useSyncExternalStore(subscribe, answers, answers)
  return {
    files: places.filter((_, at) => found[at] === '1'),
    open: ({ path, line, column }: FilePlace) => links?.open({ path, line, column }),
  }
}

/** What a control that calls `open` shows. No editor of this machine has a host's file. */
export function useOpener() {
  const host = useHost()
  return host === undefined
    ? {
        icon: SquareArrowOutUpRight,
        label: 'Open in your editor',
        verb: 'Open',
        where: 'in your editor',
      }
    : {
        icon: Copy,
        label: `Copy its path on ${host}`,
        verb: 'Copy the path of',
        where: `on ${host}`,
      }
}

function Link({ onOpen, children }: { onOpen: () => void; children: ReactNode }) {
  const { label } = useOpener()
  return (
    // oxlint-disable-next-line jsx-a11y/anchor-is-valid -- unlike a button, it wraps with its sentence
    <a
      href="#"
      className={styles.link}
      title={label}
      draggable={false}
      onAuxClick={(event) => event.preventDefault()}
      onClick={(event) => {
        event.preventDefault()
        onOpen()
      }}
    >
      {children}
    </a>
  )
}

/** Text in which each path of a file is a link. With `whole`, all of it may be one path. */
export function LinkedText({ text, whole = false }: { text: string; whole?: boolean }) {
  const isLinked = use(FileLinksContext) !== null
  const mentions = useMemo((): Mention[] => {
    if (!isLinked) return []
    return [(whole && wholeMention(text)) || [], mentionsIn(text)].flat()
  }, [isLinked, text, whole])
  const { files, open } = useFiles(mentions)
  const pieces: ReactNode[] = []
  let at = 0
  for (const file of files) {
    if (file.start < at) continue
    pieces.push(
      <GrowingText key={at} text={text.slice(at, file.start)} />,
      <Link key={`link ${at}`} onOpen={() => open(file)}>
        {text.slice(file.start, file.end)}
      </Link>,
    )
    at = file.end
  }
  return [...pieces, <GrowingText key={at} text={text.slice(at)} />]
}

/** A link whose address is a path. Where no file is, it is only shown. */
export function PathLink({ href, children }: { href: string; children: ReactNode }) {
  const mention = wholeMention(decoded(href.replace(/^file:\/\//, '')))
  const {
    files: [file],
    open,
  } = useFiles(mention ? [mention] : [])
  return file ? (
    <Link onOpen={() => open(file)}>{children}</Link>
  ) : (
    <span title={href}>{children}</span>
  )
}

function decoded(address: string): string {
  try {
    return decodeURIComponent(address)
  } catch {
    return address
  }
}

/** Shows only where the file is there. */
export function OpenButton(place: FilePlace) {
  const { files, open } = useFiles([place])
  const { icon, label } = useOpener()
  if (files.length === 0) return null
  return <IconButton size="small" icon={icon} label={label} onClick={() => open(place)} />
}
