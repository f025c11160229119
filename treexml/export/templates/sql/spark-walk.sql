SELECT {{ source }},
  CASE WHEN array_min(ends.last) = array_max(ends.last) THEN array_min(ends.last) END AS ending,
  {{ sums | indent_lines(2) }}
FROM treexml_numbers LATERAL VIEW explode(transform(
  array(CAST(array(NULL, {{ inputs | indent_lines(2) }}) AS ARRAY<DOUBLE>)),
  _inputs -> aggregate(
    sequence(1, {{ n_rounds }}),
    array(named_struct('place', {{ root }}, 'weight', 1e0, 'last', 0)),
    (_reached, _round) -> flatten(transform(_reached, _at -> if(_at.place < 0, array(_at), filter(
      transform(element_at(CAST(array(
        {{ steps | indent_lines(8) }}
      ) AS ARRAY<ARRAY<ARRAY<DOUBLE>>>), _at.place), _step -> named_struct(
        'place', int(_step[1]),
        'weight', _at.weight * CASE WHEN _inputs[int(_step[2])] IS NULL THEN _step[6]
          WHEN CASE _step[3] WHEN 0 THEN _inputs[int(_step[2])] = _step[4]
            WHEN 1 THEN _inputs[int(_step[2])] > _step[4]
            ELSE _inputs[int(_step[2])] <= _step[4] END THEN _step[5] END,
        'last', _at.place
      )),
      _onward -> _onward.weight > 0 OR _onward.place < 0
    ))))
  )
)) reached AS ends
