requests:
  # Requests that should rank this skill among the first `top`, and requests that should not.
  top: 3
  finds:
    - use __NAME__ to turn my rough notes into a summary with action items
  misses:
    - 明天会下雪吗
