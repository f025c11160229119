(
  SELECT datetime(substr(clock, 1, 19) || CASE length(zone) WHEN 3 THEN zone || ':00'
    WHEN 5 THEN substr(zone, 1, 3) || ':' || substr(zone, 4) ELSE zone END)
    || rtrim(substr(clock, 20, 7), '.0')
  FROM (
    SELECT zone, rtrim(substr(iso, 1, length(iso) - length(zone))) AS clock
    FROM (SELECT iso, ltrim(substr(iso, 12), '0123456789:. ') AS zone FROM (SELECT {{ iso }} AS iso))
  )
  WHERE datetime(clock) NOTNULL AND substr(clock, 1, 10) = date(substr(clock, 1, 10), '+0 days')
    AND substr(clock, 12, 2) < '24'
)
