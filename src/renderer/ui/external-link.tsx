import type { ReactNode } from 'react'

/** A link that opens outside the app. Any address but a web or mail one is only shown. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  )
}
