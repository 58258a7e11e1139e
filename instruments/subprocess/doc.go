// Package subprocess keeps a command in hand: its children end with it, our secrets stay out of it, and its last words are kept.
package subprocess
