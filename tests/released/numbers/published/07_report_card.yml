published_report_card:
  metric: F1
  n_boot: 2,000
