-- Reads the gateways' offers, for take.lua, change.lua and sync.lua.
--
-- A gateway's record is "called_ms missed_ms patience_ms epoch era base seed" and then its entries, each
-- ";rank number until_ms quantity address variant". bands.go says what a rank is. An entry with number 0 stands for
-- places that the gateway did not list: the first of their ranks, and the least that one of them wants. Its variant is
-- * if they may want anything and have any rank, and its address is - unless they all have the same.
do
  local s, now_ms = room.state, room.now_ms
  local WAIT_FOR_ME, SILENT_MS = ';0 0 0 0 - *', 1500

  -- Until another gateway misses it, missed_ms is 1 for a gateway that has said that it stops, and else 0.
  function room.is_silent(called_ms, missed_ms) return missed_ms ~= '0' or now_ms > called_ms + SILENT_MS end

  -- Calls visit with each entry. The places of a silent gateway cannot say whether they are still there, so each is
  -- awaited: it gets no slot, and nobody passes it. Positions from another line mean nothing, so then nobody is let in
  -- until the gateway has worked them out again.
  function room.each_entry(record, visit)
    local called_ms, missed_ms, line, entries = string.match(record, '^(%d+) (%d+) %d+ ([^;]*)(.*)$')
    local silent = room.is_silent(called_ms, missed_ms)
    if room.predates_outage(called_ms) or line ~= string.format('%d %d %d %s', s.epoch, s.era, s.base, s.seed) then
      entries = WAIT_FOR_ME
    end
    for rank, number, until_ms, quantity, address, variant in
      string.gmatch(entries, ';(-?%d+) (%d+) (%d+) (%d+) (%S+) ([^;]*)') do
      local awaited = silent or number == '0'
      if awaited or tonumber(until_ms) > now_ms then
        visit({rank = variant == '*' and -BAND_SPAN or tonumber(rank),
          number = tonumber(number), until_ms = awaited and 0 or tonumber(until_ms),
          quantity = tonumber(quantity), address = address, variant = variant, awaited = awaited})
      end
    end
  end

  function room.is_open(entry) return entry.number == 0 or not room.is_closed(entry.number) end

  -- The bands are -1, 0 and 1.
  function room.band_of(entry) return math.floor(entry.rank / BAND_SPAN) end

  function room.has_units(entry) return entry.variant == '*' or entry.quantity <= room.units(entry.variant) end

  function room.can_serve(entry) return room.has_units(entry) and not room.bars(entry.address) end

  -- Whether a place is present that could use what is free. One whose address is barred counts against later bands only.
  function room.someone_waits(band)
    local waits = false
    for _, record in ipairs(redis.call('HVALS', room.keys.offers)) do
      room.each_entry(record, function(entry)
        waits = waits or room.has_units(entry) and (room.band_of(entry) < band or not room.bars(entry.address))
          and room.is_open(entry)
      end)
    end
    return waits
  end
end
