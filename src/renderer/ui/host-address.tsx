/** On a host, `localhost` is the host. As a link it would reach whatever has that port here. */

import type { ReactNode } from 'react'
import { shellWord } from '../../shared/text.ts'
import { api } from '../ipc/api.ts'
import { useQuery } from '../ipc/use-query.ts'
import { CodeBlock } from './code-block.tsx'
import { toast } from './toast.tsx'
import styles from './host-address.module.css'
import { useHost } from './machine.ts'
import { Popover } from './popover.tsx'

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f.+\])$/

/** Null for an address that is the same from every machine. */
export function loopbackPortOf(href: string): number | null {
  const url = URL.parse(href)
  if (!url || !LOOPBACK.test(url.hostname)) return null
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80)
}

/** Opens an address that a machine gave. One that means that host itself is only copied. */
export async function openAddress(url: string, host: string | undefined): Promise<void> {
  const port = host === undefined ? null : loopbackPortOf(url)
  if (port === null) return api.openExternal({ url })
  await api.copyText({ text: url })
  toast(`Copied the address. It is on ${host}: forward port ${port} with ssh -L to open it here.`)
}

interface Address {
  href: string
  port: number
}

export function HostAddress({ children, ...address }: Address & { children: ReactNode }) {
  const trigger = (
    <button type="button" className={styles.address} data-forwarded>
      {children}
    </button>
  )
  return (
    <Popover label="How to reach this address" align="start" trigger={trigger}>
      <Forwarding {...address} />
    </Popover>
  )
}

function Forwarding({ href, port }: Address) {
  const host = useHost()
  const destination = useQuery('listHosts', {}).data?.find(({ name }) => name === host)?.destination
  if (destination === undefined) return null
  // Only root may listen on the lowest ports.
  const near = port < 1024 ? port + 8000 : port
  const forwarded = new URL(href)
  forwarded.port = String(near)
  return (
    <div className={styles.forwarding}>
      <p>This address is on {host}. To reach it from here, forward its port:</p>
      <CodeBlock code={`ssh -N -L ${near}:localhost:${port} ${shellWord(destination)}`} />
      <p>While that runs, open it in your browser:</p>
      <CodeBlock code={forwarded.href} />
    </div>
  )
}
