"""Where on its page each word of a block is printed."""
