  <!-- The ids of the tested attributes that no record gives, each between spaces. -->
  <xsl:variable name="absent">
    <xsl:apply-templates select="$model/attribute[@id]" mode="absent">
      <xsl:with-param name="records" select="/*/*"/>
    </xsl:apply-templates>
  </xsl:variable>

  <xsl:template match="attribute" mode="absent">
    <xsl:param name="records"/>
    <xsl:variable name="upper" select="string(../@upper)"/>
    <xsl:variable name="lower" select="string(../@lower)"/>
    <xsl:variable name="name" select="translate(substring(name, 2), $upper, $lower)"/>
    <xsl:variable name="tag" select="translate(@tag, $upper, $lower)"/>
    <xsl:if test="not($records[*[@name and translate(@name, $upper, $lower) = $name
        or not(@name) and translate(local-name(), $upper, $lower) = $tag]
        or @*[translate(local-name(), $upper, $lower) = $tag]][1])">
      <xsl:value-of select="concat(' ', @id, ' ')"/>
    </xsl:if>
  </xsl:template>

  <!-- If one is absent: the first name in the input that the model does not know. -->
  <xsl:variable name="misspelt">
    <xsl:apply-templates select="$model[string($absent)]" mode="misspelt">
      <xsl:with-param name="records" select="/*/*"/>
    </xsl:apply-templates>
  </xsl:variable>

  <xsl:template match="t:model" mode="misspelt">
    <xsl:param name="records"/>
    <xsl:variable name="upper" select="string(@upper)"/>
    <xsl:variable name="lower" select="string(@lower)"/>
    <xsl:variable name="names">
      <xsl:for-each select="attribute"><xsl:value-of select="concat(name, '=', @tag)"/></xsl:for-each>
    </xsl:variable>
    <xsl:variable name="known" select="translate(concat($names, '='), $upper, $lower)"/>
    <xsl:variable name="unknown">
      <xsl:for-each select="$records">
        <xsl:for-each select="* | @*">
          <xsl:variable name="name">
            <xsl:value-of select="@name"/>
            <xsl:if test="not(@name)"><xsl:value-of select="local-name()"/></xsl:if>
          </xsl:variable>
          <xsl:if test="not(contains($known, concat('=', translate($name, $upper, $lower), '=')))">
            <xsl:value-of select="concat($name, '&#10;')"/>
          </xsl:if>
        </xsl:for-each>
      </xsl:for-each>
    </xsl:variable>
    <xsl:value-of select="substring-before($unknown, '&#10;')"/>
  </xsl:template>

  <!-- Writes low or high if there is a limit, and otherwise the value's meaning. See read. -->
  <xsl:template match="attribute" mode="test">
    <xsl:param name="record"/>
    <xsl:param name="limit"/>
    <xsl:variable name="name" select="substring(name, 2)"/>
    <xsl:variable name="tag" select="string(@tag)"/>
    <xsl:variable name="upper" select="string(../@upper)"/>
    <xsl:variable name="lower" select="string(../@lower)"/>
    <xsl:variable name="exact" select="$record/*[@name = $name or local-name() = $tag and not(@name)]
        | $record/@*[local-name() = $tag]"/>
    <xsl:variable name="field" select="$exact | ($record[not($exact)]/* | $record[not($exact)]/@*)[
        translate(@name, $upper, $lower) = translate($name, $upper, $lower) and @name
        or translate(local-name(), $upper, $lower) = translate($tag, $upper, $lower) and not(@name)]"/>
    <xsl:variable name="meaning">
      <xsl:if test="$field">
        <xsl:call-template name="read">
          <xsl:with-param name="record" select="$record"/>
          <xsl:with-param name="text" select="string($field)"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:choose>
      <xsl:when test="string($misspelt) and contains($absent, concat(' ', @id, ' '))">
        <xsl:message terminate="yes">
          <xsl:value-of select="concat('the tree tests ', $name, ', but no record gives it, and the',
              ' model has no column ', $misspelt, '; correct the name, or add an empty element')"/>
        </xsl:message>
      </xsl:when>
      <xsl:when test="$limit and string($meaning)">
        <xsl:call-template name="compare">
          <xsl:with-param name="key" select="string($meaning)"/>
          <xsl:with-param name="limit" select="$limit"/>
        </xsl:call-template>
      </xsl:when>
      <xsl:otherwise><xsl:value-of select="$meaning"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- Writes a label's code, "unseen", or the key of a number or date; or nothing if it is missing. -->
  <xsl:template name="read">
    <xsl:param name="record"/>
    <xsl:param name="text"/>
    <xsl:variable name="trimmed" select="normalize-space($text)"/>
    <xsl:variable name="folded" select="translate($text, ../@upper, ../@lower)"/>
    <xsl:variable name="key">
      <xsl:choose>
        <xsl:when test="not(contains($text, $trimmed))"/>
        {% if "date" in kinds %}
        <xsl:when test="@kind = 'date'">
          <xsl:call-template name="date-key">
            <xsl:with-param name="text" select="$trimmed"/>
          </xsl:call-template>
        </xsl:when>
        {% endif %}
        {% if "clock" in kinds or "duration" in kinds %}
        <xsl:when test="@kind = 'clock' or @kind = 'duration' and translate($folded, ':dhms', '') != $folded">
          <xsl:call-template name="time-key">
            <xsl:with-param name="text" select="normalize-space($folded)"/>
          </xsl:call-template>
        </xsl:when>
        {% endif %}
        {% if uses("attribute/unit") %}
        <xsl:when test="unit and contains($text, unit)">
          <xsl:call-template name="amount-key">
            <xsl:with-param name="text" select="$trimmed"/>
          </xsl:call-template>
        </xsl:when>
        {% endif %}
        <xsl:when test="@kind != 'label' or number">
          <xsl:call-template name="number-key">
            <xsl:with-param name="text" select="translate($trimmed, 'EINFTY', 'einfty')"/>
          </xsl:call-template>
        </xsl:when>
      </xsl:choose>
    </xsl:variable>
    {% if uses("attribute/number/@rough") %}
    <!-- 0.29999999999999999 has another key than 0.3, yet is the same double. -->
    <xsl:variable name="rough" select="900000000000 * substring-before($key, ' ')
        + substring-before(substring-after($key, ' '), ' ') div 1000"/>
    <xsl:variable name="is-almost" select="not(contains($key, '.'))
        and number[1 > @rough - $rough and 1 > $rough - @rough]"/>
    {% else %}
    <xsl:variable name="is-almost" select="false()"/>
    {% endif %}
    <xsl:variable name="is-label" select="contains(@kind, 'label')"/>
    <xsl:variable name="exact" select="value[substring(., 2) = $text]"/>
    <xsl:variable name="loose" select="number[@key = string($key)]
        | word[contains($folded, .) and normalize-space($folded) = normalize-space(.)]"/>
    <xsl:choose>
      <xsl:when test="$exact"><xsl:value-of select="$exact/@means"/></xsl:when>
      <xsl:when test="mark[. = $trimmed]"/>
      <xsl:when test="$loose"><xsl:value-of select="$loose/@means"/></xsl:when>
      <xsl:when test="string($key) and not($is-label or $is-almost)"><xsl:value-of select="$key"/></xsl:when>
      <!-- The text may be a value in another notation or Unicode form. Beside numbers, 7 and A4 are not. -->
      <xsl:when test="$is-almost or translate($text, ../@doubtful, '') != $text
          or @kind != 'label' and translate($text, ../@digits, '') != $text and not(@kind = 'numeric-label'
              and (string($key) or translate($folded, 'abcdfghijklmnopqrstuvwxyz', '') != $folded))">
        <xsl:message terminate="yes">
          <xsl:value-of select="concat('record ', count($record/preceding-sibling::*) + 1,
              ': cannot read &quot;', $text, '&quot; in ', substring(name, 2), '; write a label as',
              ' the model does, a number as 1200.5, a time as 13:45 and a date as 2024-01-31')"/>
        </xsl:message>
      </xsl:when>
      <xsl:when test="$is-label">unseen</xsl:when>
    </xsl:choose>
  </xsl:template>

  <!--
    libxml2's number() rounds wrongly, and Java's takes no exponent. So a value is compared
    by a key of three whole numbers.
  -->
  <xsl:template name="compare">
    <xsl:param name="key"/>
    <xsl:param name="limit"/>
    <xsl:variable name="a" select="substring-after($key, ' ')"/>
    <xsl:variable name="b" select="substring-after($limit, ' ')"/>
    <xsl:variable name="first" select="substring-before($key, ' ') - substring-before($limit, ' ')"/>
    <xsl:variable name="second" select="substring-before($a, ' ') - substring-before($b, ' ')"/>
    <xsl:variable name="third" select="substring-after($a, ' ') - substring-after($b, ' ')"/>
    <xsl:choose>
      <xsl:when test="$first > 0 or $first = 0 and ($second > 0 or $second = 0 and $third > 0)">high</xsl:when>
      <xsl:otherwise>low</xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The key of a number is its exponent and two groups of 15 digits, each with its sign. -->
  <xsl:template name="number-key">
    <xsl:param name="text"/>
    <xsl:variable name="sign" select="substring('-', 1, starts-with($text, '-'))"/>
    <xsl:variable name="unsigned"
        select="substring($text, 1 + (starts-with($text, '-') or starts-with($text, '+')))"/>
    <xsl:variable name="mantissa" select="substring-before(concat($unsigned, 'e'), 'e')"/>
    <xsl:variable name="exponent" select="concat(substring-after($unsigned, 'e'),
        substring('0', 1, not(contains($unsigned, 'e'))))"/>
    <xsl:variable name="power" select="number(substring($exponent, 1 + starts-with($exponent, '+')))"/>
    {% if uses("attribute/@grouping") %}
    <!-- Commas are dropped if they stand between groups of three digits. -->
    <xsl:variable name="grouped" select="substring-before(concat($mantissa, '.'), '.')"/>
    <xsl:variable name="whole" select="translate($grouped, substring(',', 1,
        @grouping and format-number(translate($grouped, ',', ''), '#,##0') = $grouped), '')"/>
    {% else %}
    <xsl:variable name="whole" select="substring-before(concat($mantissa, '.'), '.')"/>
    {% endif %}
    <xsl:variable name="fraction" select="substring-after($mantissa, '.')"/>
    <xsl:variable name="all" select="concat($whole, $fraction)"/>
    <xsl:variable name="lead" select="substring(translate($all, '0', ''), 1, 1)"/>
    <xsl:variable name="zeros" select="string-length(substring-before($all, $lead))"/>
    <xsl:variable name="magnitude" select="1000 + string-length($whole) - $zeros + $power"/>
    <xsl:variable name="digits"
        select="concat(substring($all, $zeros + 1), '000000000000000000000000000000')"/>
    <xsl:choose>
      <xsl:when test="$unsigned = 'inf' or $unsigned = 'infinity'">
        <xsl:value-of select="concat($sign, '9999 0 0')"/>
      </xsl:when>
      <xsl:when test="$all = '' or $power != $power or not(translate($exponent, '+-', ''))
          or translate(concat($all, substring($exponent, 2)), '0123456789', '')
          or translate($exponent, '+-0123456789', '')"/>
      <!-- In a column with decimal commas, 1.200 may mean 1200. -->
      <xsl:when test="@kind = 'decimal-comma' and $zeros = 0
          and $whole > 0 and 1000 > $whole and string-length($fraction) = 3"/>
      <!-- Below 1e-324 a double is 0. -->
      <xsl:when test="$lead = '' or 677 > $magnitude">0 0 0</xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="concat($sign, $magnitude, ' ',
            $sign, substring($digits, 1, 15), ' ', $sign, substring($digits, 16, 15))"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
  {% if uses("attribute/unit") %}

  <!-- A unit becomes an exponent: 45 km is read as 45e0, and 9% as 9e-2. -->
  <xsl:template name="amount-key">
    <xsl:param name="text"/>
    <xsl:variable name="before" select="substring-before($text, unit)"/>
    <xsl:variable name="after" select="substring-after($text, unit)"/>
    <xsl:if test="$after = '' or unit/@may-lead and ($before = '' or $before = '-')">
      <xsl:call-template name="number-key">
        <xsl:with-param name="text"
            select="concat(normalize-space($before), normalize-space($after), unit/@exponent)"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>
  {% endif %}
  {% if "clock" in kinds or "duration" in kinds %}

  <!-- The key of 13:45, 13:45:30 or 2h 50m is that of its seconds. -->
  <xsl:template name="time-key">
    <xsl:param name="text"/>
    <xsl:variable name="shape" select="translate($text, '123456789', '000000000')"/>
    <xsl:variable name="hour" select="number(substring-before($text, ':'))"/>
    <xsl:variable name="rest" select="concat(substring-after($text, ':'), ':00')"/>
    <xsl:variable name="minute" select="number(substring($rest, 1, 2))"/>
    <xsl:variable name="second" select="number(substring($rest, 4, 2))"/>
    <xsl:variable name="seconds">
      <xsl:if test="($shape = '0:00' or $shape = '00:00' or $shape = '0:00:00' or $shape = '00:00:00')
          and 24 > $hour and 60 > $minute and 60 > $second">
        <xsl:value-of select="3600 * $hour + 60 * $minute + $second"/>
      </xsl:if>
      <xsl:call-template name="add-seconds">
        <xsl:with-param name="text" select="$text"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:if test="string($seconds)">
      <xsl:call-template name="number-key">
        <xsl:with-param name="text" select="string($seconds)"/>
      </xsl:call-template>
      <!-- This changes no comparison, but keeps 00:00 from matching a missing-value mark of 0. -->
      <xsl:text>.0</xsl:text>
    </xsl:if>
  </xsl:template>

  <!-- Writes the seconds of a duration such as 2h 50m, taking one count and letter at a time. -->
  <xsl:template name="add-seconds">
    <xsl:param name="text"/>
    <xsl:param name="letters" select="'dhms'"/>
    <xsl:param name="total" select="0"/>
    <xsl:variable name="count" select="substring-before($text, substring(translate($text, '0123456789', ''), 1, 1))"/>
    <xsl:variable name="tail" select="substring($text, string-length($count) + 1)"/>
    <xsl:variable name="letter" select="substring(normalize-space($tail), 1, 1)"/>
    <xsl:choose>
      <xsl:when test="$text = '' and $letters != 'dhms'"><xsl:value-of select="format-number($total, '0')"/></xsl:when>
      <xsl:when test="$count != '' and 10 > string-length($count) and contains($letters, $letter)">
        <xsl:call-template name="add-seconds">
          <xsl:with-param name="text" select="normalize-space(substring($tail,
              2 + 2 * starts-with($tail, 'min') + 3 * starts-with($tail, ' min')))"/>
          <xsl:with-param name="letters" select="substring-after($letters, $letter)"/>
          <xsl:with-param name="total" select="$total + $count
              * (86400 * ($letter = 'd') + 3600 * ($letter = 'h') + 60 * ($letter = 'm') + ($letter = 's'))"/>
        </xsl:call-template>
      </xsl:when>
    </xsl:choose>
  </xsl:template>
  {% endif %}
  {% if "date" in kinds %}

  <!-- The key of an ISO 8601 time is its seconds since 1970 in UTC, and its microseconds. -->
  <xsl:template name="date-key">
    <xsl:param name="text"/>
    <xsl:variable name="year" select="number(substring($text, 1, 4))"/>
    <xsl:variable name="month" select="number(substring($text, 6, 2))"/>
    <xsl:variable name="day" select="number(substring($text, 9, 2))"/>
    <xsl:variable name="time" select="translate(substring($text, 12), ', ', '.')"/>
    <xsl:variable name="clock" select="substring-before(concat(translate($time, '+-', 'ZZ'), 'Z'), 'Z')"/>
    <xsl:variable name="zone" select="translate(substring($time, string-length($clock) + 1), ':', '')"/>
    <xsl:variable name="fraction" select="substring-after($clock, '.')"/>
    <xsl:variable name="hour" select="number(concat('0', substring($clock, 1, 2)))"/>
    <xsl:variable name="minute" select="number(concat('0', substring($clock, 4, 2)))"/>
    <xsl:variable name="second" select="number(concat('0', substring($clock, 7, 2)))"/>
    <xsl:variable name="offset" select="(1 - 2 * starts-with($zone, '-'))
        * (60 * concat('0', substring($zone, 2, 2)) + concat('0', substring($zone, 4, 2)))"/>

    <xsl:variable name="shape" select="translate(concat(substring($text, 1, 11),
        substring-before(concat($clock, '.'), '.')), '123456789 ', '000000000T')"/>
    <xsl:variable name="zone-shape" select="translate($zone, '123456789-', '000000000+')"/>
    <xsl:variable name="is-iso" select="not(translate($fraction, '0123456789', ''))
        and ($shape = '0000-00-00' or $shape = '0000-00-00T00:00:00'
            or $shape = '0000-00-00T00:00' and not($fraction))
        and contains('||Z|+00|+0000|', concat('|', $zone-shape, '|'))"/>
    <xsl:variable name="is-leap" select="$year mod 4 = 0 and $year mod 100 > 0 or $year mod 400 = 0"/>
    <xsl:variable name="last-day"
        select="28 + substring('303232332323', $month, 1) + ($month = 2 and $is-leap)"/>
    <xsl:variable name="is-real" select="$year >= 1 and $day >= 1 and $last-day >= $day
        and 24 > $hour and 60 > $minute and 60 > $second and 1440 > $offset and $offset > -1440"/>

    <!-- Counting from March puts the leap day last, and gives every five months 153 days. -->
    <xsl:variable name="years" select="$year - (3 > $month)"/>
    <xsl:variable name="days" select="365 * $years + floor($years div 4) - floor($years div 100)
        + floor($years div 400) + floor((153 * (($month + 9) mod 12) + 2) div 5) + $day - 719469"/>
    <xsl:if test="$is-iso and $is-real">
      <xsl:value-of select="concat(
          format-number(86400 * $days + 3600 * $hour + 60 * ($minute - $offset) + $second, '0'),
          ' ', substring(concat($fraction, '000000'), 1, 6), ' 0')"/>
    </xsl:if>
  </xsl:template>
  {% endif %}
