const BLINK_MS = 5000

/**
 * Stops the caret blinking once nobody has typed for a while, as GTK does. Each blink draws a
 * frame, which without a GPU is most of what an idle window costs.
 */
export function restCaretWhenIdle(): void {
  let timer: number | undefined
  function wake(): void {
    const field = document.activeElement
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return
    field.style.removeProperty('caret-animation')
    clearTimeout(timer)
    timer = window.setTimeout(() => field.style.setProperty('caret-animation', 'manual'), BLINK_MS)
  }
  for (const type of ['focusin', 'keydown', 'pointerup']) window.addEventListener(type, wake, true)
}
