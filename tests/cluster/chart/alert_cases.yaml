# For `promtool test rules`, on the rules of the release `sunray` in the namespace `ocr`.
rule_files: [rules.yaml]
tests:
  - name: a fifth of the pages fail, and then none
    interval: 1m
    input_series:
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="read"}
        values: 0+80x90
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="failed"}
        values: 0+20x40 800x50
    alert_rule_test:
      - eval_time: 30m
        alertname: SunrayPagesFailing
        exp_alerts: &failing
          - exp_labels: {job: ocr/sunray, severity: warning}
            exp_annotations:
              summary: 20% of the pages of the last 15 minutes failed.
              description: Each failed page has its cause in `error`. Retry a job to read its failed pages again.
      - {eval_time: 60m, alertname: SunrayPagesFailing}

  - name: the first failures come all at once, so that their counter never rises
    interval: 1m
    input_series:
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="read"}
        values: _x19 40x40
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="failed"}
        values: _x19 10x40
    alert_rule_test:
      - {eval_time: 28m, alertname: SunrayPagesFailing, exp_alerts: *failing}
      - {eval_time: 40m, alertname: SunrayPagesFailing}

  - name: one page in a hundred fails here, and all fail in another release
    interval: 1m
    input_series:
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="read"}
        values: 0+99x60
      - series: ray_sunray_pages_total{job="ocr/sunray", application="ocr", outcome="failed"}
        values: 0+1x60
      - series: ray_sunray_pages_total{job="ocr/other", application="ocr", outcome="failed"}
        values: 0+500x60
    alert_rule_test:
      - {eval_time: 30m, alertname: SunrayPagesFailing}

  - name: pages pile up at two ingresses
    interval: 1m
    input_series:
      - series: ray_sunray_queue_pages{job="ocr/sunray", application="ocr", state="waiting", replica="a"}
        values: 0+10x70
      - series: ray_sunray_queue_pages{job="ocr/sunray", application="ocr", state="waiting", replica="b"}
        values: 0+10x70
    alert_rule_test:
      - {eval_time: 30m, alertname: SunrayQueueGrowing}
      - eval_time: 60m
        alertname: SunrayQueueGrowing
        exp_alerts:
          - exp_labels: {job: ocr/sunray, application: ocr, queue: pages, severity: warning}
            exp_annotations:
              summary: The queue has grown for half an hour, to 1200 pages.
              description: &growing >-
                Work arrives faster than it is read. Allow more replicas, or see why their pods do not start.

  - name: short jobs pile up, and both ingresses count them
    interval: 1m
    input_series:
      - series: ray_sunray_queue_jobs{job="ocr/sunray", application="ocr", replica="a"}
        values: 0+10x70
      - series: ray_sunray_queue_jobs{job="ocr/sunray", application="ocr", replica="b"}
        values: 0+10x70
    alert_rule_test:
      - eval_time: 60m
        alertname: SunrayQueueGrowing
        exp_alerts:
          - exp_labels: {job: ocr/sunray, application: ocr, queue: jobs, severity: warning}
            exp_annotations:
              summary: The queue has grown for half an hour, to 600 jobs.
              description: *growing

  - name: one huge upload is worked off
    interval: 1m
    input_series:
      - series: ray_sunray_queue_pages{job="ocr/sunray", application="ocr", state="waiting"}
        values: 0x20 10000-50x80
    alert_rule_test:
      - {eval_time: 52m, alertname: SunrayQueueGrowing}
      - {eval_time: 90m, alertname: SunrayQueueGrowing}

  - name: a job waits for 45 minutes, and is then read
    interval: 1m
    input_series:
      - series: ray_sunray_job_wait_seconds{job="ocr/sunray", application="ocr"}
        values: 0+60x45 0x20
    alert_rule_test:
      - {eval_time: 25m, alertname: SunrayJobWaiting}
      - eval_time: 35m
        alertname: SunrayJobWaiting
        exp_alerts:
          - exp_labels: {job: ocr/sunray, severity: warning}
            exp_annotations:
              summary: A job that was accepted 35m 0s ago is not being read.
              description: Its status says what it is `waiting_for`, or that it is `queued` behind others.
      - {eval_time: 47m, alertname: SunrayJobWaiting}

  - name: a job of many hours waits five minutes for a new replica
    interval: 1m
    input_series:
      - series: ray_sunray_job_wait_seconds{job="ocr/sunray", application="ocr"}
        values: 0x10 20000+60x5 0x20
    alert_rule_test:
      - {eval_time: 16m, alertname: SunrayJobWaiting}
