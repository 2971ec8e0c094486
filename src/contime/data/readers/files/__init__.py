"""From a file, a folder, a frame or an array to a `Table`."""
