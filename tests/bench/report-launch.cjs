// Preloaded into Electron: prints the time at which a shown window has drawn a usable Message box.
const { app } = require('electron')

const USABLE = `new Promise(function look(resolve) {
  const box = document.querySelector('textarea[aria-label="Message"]:enabled:not([readonly])')
  requestAnimationFrame(() => (box ? resolve() : look(resolve)))
})`

app.once('browser-window-created', (_event, window) => {
  window.webContents.once('dom-ready', async () => {
    await window.webContents.executeJavaScript(USABLE)
    if (!window.isVisible()) await new Promise((resolve) => window.once('show', resolve))
    console.log(`usable at ${Number(process.hrtime.bigint()) / 1e6}`)
    app.quit()
  })
})
