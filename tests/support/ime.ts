/** Enter and Escape as an input method sends them, in the middle of a word. */
export async function pressWhileComposing(field) {
  for (const key of ['Enter', 'Escape']) {
    await field.dispatchEvent('keydown', { key, isComposing: true })
    await field.dispatchEvent('keydown', { key, keyCode: 229 })
  }
}
