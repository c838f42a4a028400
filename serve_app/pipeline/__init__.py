"""From a file to its pages: admission, the page limiter, routing and retries."""
