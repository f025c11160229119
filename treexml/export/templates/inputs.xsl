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

  <!-- If one is absent: a name in the input that the model does not know, and that may mean it. -->
  <xsl:variable name="stranger">
    <xsl:apply-templates select="$model[string($absent)]" mode="stranger">
      <xsl:with-param name="records" select="/*/*"/>
    </xsl:apply-templates>
  </xsl:variable>

  <xsl:template match="t:model" mode="stranger">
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

  <!-- Writes low, high or a label's code; or nothing, if the value is missing or unseen. -->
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
      <xsl:when test="string($stranger) and contains($absent, concat(' ', @id, ' '))">
        <xsl:message terminate="yes">
          <xsl:value-of select="concat('the tree tests ', $name, ', but no record gives it, and the',
              ' model has no column ', $stranger, '; correct the name, or add an empty element')"/>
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

  <!-- Writes a label's code, or the key of a number or date; or nothing for any other word. -->
  <xsl:template name="read">
    <xsl:param name="record"/>
    <xsl:param name="text"/>
    <xsl:variable name="folded" select="translate($text, ../@upper, ../@lower)"/>
    <xsl:variable name="key">
      <xsl:choose>
        <xsl:when test="@kind = 'date'">
          <xsl:call-template name="date-key">
            <xsl:with-param name="text" select="normalize-space($text)"/>
          </xsl:call-template>
        </xsl:when>
        <xsl:when test="@kind = 'clock' or @kind = 'duration' and contains($text, ':')">
          <xsl:call-template name="time-key">
            <xsl:with-param name="text" select="normalize-space($text)"/>
          </xsl:call-template>
        </xsl:when>
        <xsl:when test="@kind != 'label' or number">
          <xsl:call-template name="number-key">
            <xsl:with-param name="text" select="translate(normalize-space($text), 'EINFTY', 'einfty')"/>
          </xsl:call-template>
        </xsl:when>
      </xsl:choose>
    </xsl:variable>
    <xsl:variable name="exact" select="value[substring(., 2) = $text]"/>
    <xsl:variable name="loose" select="number[@key = string($key)]
        | word[contains($folded, .) and normalize-space($folded) = normalize-space(.)]"/>
    <xsl:choose>
      <xsl:when test="$exact"><xsl:value-of select="$exact/@means"/></xsl:when>
      <xsl:when test="mark[. = normalize-space($text)]"/>
      <xsl:when test="$loose"><xsl:value-of select="$loose/@means"/></xsl:when>
      <xsl:when test="@kind = 'label' or @kind = 'figure-label' and string($key)"/>
      <xsl:when test="string($key)"><xsl:value-of select="$key"/></xsl:when>
      <xsl:when test="translate($text, ../@digits, '') != $text">
        <xsl:message terminate="yes">
          <xsl:value-of select="concat('record ', count($record/preceding-sibling::*) + 1,
              ': cannot read &quot;', $text, '&quot; in ', substring(name, 2),
              '; write a number as 1200.5, a time as 13:45 and a date as 2024-01-31')"/>
        </xsl:message>
      </xsl:when>
    </xsl:choose>
  </xsl:template>

  <!--
    libxml2's number() does not round rightly, and Java's takes no exponent. So a value is compared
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

  <!-- The key of a number is its magnitude, and two runs of 15 digits, each with its sign. -->
  <xsl:template name="number-key">
    <xsl:param name="text"/>
    <xsl:variable name="sign" select="substring('-', 1, starts-with($text, '-'))"/>
    <xsl:variable name="unsigned"
        select="substring($text, 1 + (starts-with($text, '-') or starts-with($text, '+')))"/>
    <xsl:variable name="mantissa" select="substring-before(concat($unsigned, 'e'), 'e')"/>
    <xsl:variable name="exponent" select="concat(substring-after($unsigned, 'e'),
        substring('0', 1, not(contains($unsigned, 'e'))))"/>
    <xsl:variable name="power" select="number(substring($exponent, 1 + starts-with($exponent, '+')))"/>
    <xsl:variable name="whole" select="substring-before(concat($mantissa, '.'), '.')"/>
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
      <!-- Where commas are decimal, 1.200 may be 1200. -->
      <xsl:when test="@kind = 'decimal-comma' and $mantissa = $unsigned and $zeros = 0
          and $whole > 0 and 1000 > $whole and string-length($fraction) = 3"/>
      <xsl:when test="$lead = '' or 100 > $magnitude">0 0 0</xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="concat($sign, $magnitude, ' ',
            $sign, substring($digits, 1, 15), ' ', $sign, substring($digits, 16, 15))"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The key of 13:45 or 13:45:30 is that of its seconds. -->
  <xsl:template name="time-key">
    <xsl:param name="text"/>
    <xsl:variable name="shape" select="translate($text, '123456789', '000000000')"/>
    <xsl:variable name="hour" select="number(substring-before($text, ':'))"/>
    <xsl:variable name="rest" select="concat(substring-after($text, ':'), ':00')"/>
    <xsl:variable name="minute" select="number(substring($rest, 1, 2))"/>
    <xsl:variable name="second" select="number(substring($rest, 4, 2))"/>
    <xsl:if test="($shape = '0:00' or $shape = '00:00' or $shape = '0:00:00' or $shape = '00:00:00')
        and 24 > $hour and 60 > $minute and 60 > $second">
      <xsl:call-template name="number-key">
        <xsl:with-param name="text" select="string(3600 * $hour + 60 * $minute + $second)"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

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
    <xsl:variable name="is-real" select="$day >= 1 and $last-day >= $day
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
