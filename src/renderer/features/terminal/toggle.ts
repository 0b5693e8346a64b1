import { runCommand } from '../../stores/commands.ts'
import { openInspector, useNavigation } from '../../stores/navigation.ts'

/** Moves into the terminal, or out of it and back to the message. */
export function toggleTerminal(): void {
  const input = document.querySelector<HTMLElement>('.xterm textarea')
  if (!input) return openInspector('terminal')
  if (input !== document.activeElement) return input.focus()
  useNavigation.setState({ inspector: false })
  void runCommand('focusComposer')
}
