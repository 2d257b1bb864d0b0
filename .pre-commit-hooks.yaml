- id: tfacts-check
  name: tfacts check
  description: Find the SavedModel that exports and loads, and then fails on its first request
  entry: tfacts check
  language: python
  files: (^|/)saved_model\.pb(txt)?$
  require_serial: true # tfacts has its own --jobs, and parallel runs would write the same reports
