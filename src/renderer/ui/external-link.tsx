import type { ReactNode } from 'react'
import { PathLink } from './file-links.tsx'
import { HostAddress, loopbackPortOf } from './host-address.tsx'
import { useHost } from './machine.ts'

/** A link that opens outside the app. Any address but a web one, a mail one or a file's is only shown. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }) {
  const host = useHost()
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <PathLink href={href}>{children}</PathLink>
  const port = host === undefined ? null : loopbackPortOf(href)
  if (port !== null) return <HostAddress {...{ href, port }}>{children}</HostAddress>
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  )
}
