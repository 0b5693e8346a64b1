import { CircleAlert } from 'lucide-react'
import { Component, type ReactNode, Suspense } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { Button } from './button.tsx'
import { EmptyState } from './status.tsx'

/** Waits for a lazy pane, and keeps a fault in it from blanking the rest of the window. */
export class Boundary extends Component<{ children: ReactNode }, { fault: string | null }> {
  override state = { fault: null }

  static getDerivedStateFromError = (error: unknown) => ({ fault: messageOf(error) })

  override render() {
    if (this.state.fault === null) return <Suspense>{this.props.children}</Suspense>
    return (
      <Fault title="This could not be shown">Nothing is lost. The cause: {this.state.fault}</Fault>
    )
  }
}

export function Fault({ title, children }: { title: string; children: ReactNode }) {
  const reload = <Button onClick={() => location.reload()}>Reload the window</Button>
  return (
    <EmptyState icon={CircleAlert} title={title} action={reload}>
      {children}
    </EmptyState>
  )
}
