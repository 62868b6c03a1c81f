"""The page that `open` serves. It only translates requests into calls of `Memory`."""
