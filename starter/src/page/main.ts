// Starts the game. If a file does not load or the server cannot be reached, this says so on the page.
import { showMessage } from './hud.ts'

try {
  await import('./game.ts')
} catch (error) {
  showMessage(`The game could not start. ${error}`)
  throw error
}
