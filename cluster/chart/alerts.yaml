# Prometheus's own format, so this also serves as a `rule_files` entry outside Kubernetes.
# The chart narrows each selector of the application to the pods of its own release.
groups:
  - name: sunray
    rules:
      # A counter appears with its first count, which `increase` would miss. So a new one counts in full.
      - record: sunray:pages:increase15m
        expr: |
          sum by (job, application, outcome) (
            (
              max_over_time(ray_sunray_pages_total{application="ocr"}[15m])
              unless ray_sunray_pages_total{application="ocr"} offset 15m
            )
            or increase(ray_sunray_pages_total{application="ocr"}[15m])
          )

      # Any archive has a bad page now and then, so one in twenty is allowed.
      - alert: SunrayPagesFailing
        expr: |
          sum by (job) (sunray:pages:increase15m{application="ocr", outcome="failed"})
          / sum by (job) (sunray:pages:increase15m{application="ocr"}) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the pages of the last 15 minutes failed."
          description: Each failed page has its cause in `error`. Retry a job to read its failed pages again.

      # Each ingress counts its own pages, but all the jobs.
      - record: sunray:queue:length
        expr: sum by (job, application) (ray_sunray_queue_pages{application="ocr", state="waiting"})
        labels: {queue: pages}
      - record: sunray:queue:length
        expr: max by (job, application) (ray_sunray_queue_jobs{application="ocr"})
        labels: {queue: jobs}

      # One large upload raises the average for 20 minutes at most, and new replicas have had time to start.
      - alert: SunrayQueueGrowing
        expr: |
          sunray:queue:length{application="ocr"} > 100
          and avg_over_time(sunray:queue:length{application="ocr"}[10m])
            > avg_over_time(sunray:queue:length{application="ocr"}[10m] offset 10m)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'The queue has grown for half an hour, to {{ $value | printf "%.0f" }} {{ $labels.queue }}.'
          description: Work arrives faster than it is read. Allow more replicas, or see why their pods do not start.

      # Starting from no GPU may take 20 minutes. A long job that waits for a moment is old too, hence `for`.
      - alert: SunrayJobWaiting
        expr: max by (job) (ray_sunray_job_wait_seconds{application="ocr"}) > 20 * 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A job that was accepted {{ $value | humanizeDuration }} ago is not being read.
          description: Its status says what it is `waiting_for`, or that it is `queued` behind others.
