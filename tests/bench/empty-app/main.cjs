// The baseline: one Electron window of the same size, with nothing in it but a text box.
const { app, BrowserWindow } = require('electron')

app.whenReady().then(() => {
  new BrowserWindow({ width: 1240, height: 820 }).loadURL(
    'data:text/html,<textarea aria-label="Message">',
  )
})
