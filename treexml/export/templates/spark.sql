WITH treexml_walked AS (
  SELECT struct(record.*) AS source, transform(array(CAST(array(NULL,
    {{inputs}}
  ) AS ARRAY<DOUBLE>)), _inputs -> aggregate(
    sequence(1, {{n_levels}}),
    array(named_struct('node', 0, 'weight', 1e0)),
    (_reached, _level) -> flatten(transform(_reached, _at -> if(_at.node < 0, array(_at), filter(
      transform(CAST(array(
    {{steps}}
      ) AS ARRAY<ARRAY<ARRAY<DOUBLE>>>)[_at.node], _step -> named_struct(
        'node', int(_step[1]),
        'weight', _at.weight * CASE WHEN _inputs[int(_step[2])] IS NULL THEN _step[6]
          WHEN CASE _step[3] WHEN 0 THEN _inputs[int(_step[2])] = _step[4]
            WHEN 1 THEN _inputs[int(_step[2])] > _step[4]
            ELSE _inputs[int(_step[2])] <= _step[4] END THEN _step[5] END
      )),
      _onward -> _onward.weight > 0
    )))),
    _reached -> transform(sequence(1, {{n_classes}}), _class -> aggregate(
      _reached, 0e0, (_sum, _at) -> _sum + if(_at.node = -_class, _at.weight, 0e0)
    ))
  ))[0] AS ps
  FROM {{table}} AS record
)
SELECT source.*,
    CASE array_position(transform(ps, _p -> _p >= array_max(ps) - {{tie}}), true) {{labels}} END AS predicted,
    {{probabilities}}
FROM treexml_walked
