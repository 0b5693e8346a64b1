import { useState } from 'react'
import type { McpServerStatus } from '../../../shared/model/mcp.ts'
import { api } from '../../ipc/api.ts'
import { useAction } from '../../ipc/use-action.ts'
import { useTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { ExternalLink } from '../../ui/external-link.tsx'
import { Field, Input } from '../../ui/fields.tsx'
import { openAddress } from '../../ui/host-address.tsx'
import { useHost } from '../../ui/machine.ts'
import { Callout } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import styles from './tools.module.css'

const STANDINGS = {
  needed: 'This server needs you to sign in, which you do in your browser.',
  more: 'A call needed more rights than you gave. Sign in again to give them.',
  done: 'You are signed in, here and on the command line.',
}

interface SignInProps {
  sessionId: string | null
  name: string
  signIn: NonNullable<McpServerStatus['signIn']>
}

export function McpSignIn({ sessionId, name, signIn }: SignInProps) {
  const host = useHost()
  const [waiting, setWaiting] = useState<{ id: string; url: string } | null>(null)
  const [wasCancelled, setCancelled] = useState(false)
  const leave = useAction(async () => {
    await api.at(host).signOutMcpServer({ sessionId, name })
    await api.at(host).connectMcpServer({ sessionId, name })
  })
  const enter = useAction(async () => {
    setCancelled(false)
    const { id, url } = await api.at(host).beginMcpSignIn({ sessionId, name })
    setWaiting({ id, url })
    openAddress(url, host).catch(showError)
    await api
      .at(host)
      .finishMcpSignIn({ id })
      .finally(() => setWaiting(null))
  })

  if (waiting) {
    const cancel = () => {
      setCancelled(true)
      api.at(host).cancelMcpSignIn({ id: waiting.id }).catch(showError)
    }
    return (
      <>
        <div className={styles.row}>
          <output className={styles.standing}>
            Waiting for you to sign in at{' '}
            <ExternalLink href={waiting.url}>{new URL(waiting.url).host}</ExternalLink>.
          </output>
          <Button size="small" onClick={cancel}>
            Cancel
          </Button>
        </div>
        {host !== undefined && <LastAddress host={host} id={waiting.id} />}
      </>
    )
  }
  const error = leave.error ?? (wasCancelled || signIn === 'done' ? null : enter.error)
  return (
    <>
      <div className={styles.row}>
        <span className={styles.standing}>{STANDINGS[signIn]}</span>
        {signIn !== 'done' && (
          <Button size="small" variant="primary" disabled={enter.busy} onClick={() => enter.run()}>
            Sign in
          </Button>
        )}
        {signIn !== 'needed' && (
          <Button size="small" disabled={leave.busy} onClick={() => leave.run()}>
            Sign out
          </Button>
        )}
      </div>
      {error && <Callout tone="danger">{error}</Callout>}
    </>
  )
}

/** The browser is sent back to a port of the host, which it looks for on this machine. */
function LastAddress({ host, id }: { host: string; id: string }) {
  const address = useTyped({ field: `sign-in:${id}`, secret: true })
  const { run, error } = useAction(() =>
    api.at(host).finishMcpSignIn({ id, address: address.text.trim() }).then(address.clear),
  )
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        run()
      }}
    >
      <Field
        label="The address where the browser ends"
        hint={`That page will not load, as it is meant for ${host}. Paste its address and press Enter.`}
        error={error}
      >
        {(field) => <Input {...field} typed={address} placeholder="http://127.0.0.1:…" required />}
      </Field>
    </form>
  )
}
