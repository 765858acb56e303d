sources:
  inbox:
    url: ./inbox
    afterPickup: keep # the files are the sender's, and stay where they are

feeds:
  Prices:
    table: prices
    timeZone: Europe/Paris
    expect: { schedule: "30 4 * * *", within: 1h } # overdue if the pickup has found nothing by 5:30

pickups:
  nightly:
    source: inbox
    feed: Prices
    directory: ./exports/${system.date}
    pattern: "prices_*.csv"
    timeZone: Europe/Paris
    stableFor: 1s
    schedule: "30 4 * * *"
