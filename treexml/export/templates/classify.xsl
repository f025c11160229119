<?xml version="1.0" encoding="UTF-8"?>
<!--
  Classifies records with a decision tree made by treexml:

      xsltproc this-file.xsl records.xml

  Each child of the input's root is a record. It gives a value as <outlook>sunny</outlook>, as
  <field name="outlook">sunny</field>, or as an attribute, outlook="sunny". What it leaves out is
  missing. The output is the input, with <predicted> and <probability> added to each record.
-->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:t="urn:treexml:xslt" exclude-result-prefixes="t">
  <xsl:output method="xml" encoding="UTF-8"/>
  <xsl:key name="node" match="t:model/node" use="@id"/>
  <xsl:key name="attribute" match="t:model/attribute" use="@id"/>
  <xsl:variable name="model" select="document('')/*/t:model"/>
  <xsl:variable name="classes" select="$model/classes/class"/>
  <xsl:variable name="tie" select="number($model/@tie)"/>
  <!-- A vector is one number per class, each in 15 characters: 0.000000000000 and a space. -->
  <xsl:variable name="length" select="15 * count($classes)"/>

  <xsl:template match="/*">
    <xsl:copy>
      <xsl:copy-of select="@*"/>
      <xsl:apply-templates/>
    </xsl:copy>
  </xsl:template>

  <xsl:template match="/*/*">
    <xsl:variable name="record" select="."/>
    <xsl:variable name="vectors">
      <xsl:for-each select="$model">
        <xsl:apply-templates select="key('node', '0')" mode="walk">
          <xsl:with-param name="record" select="$record"/>
          <xsl:with-param name="weight" select="1"/>
        </xsl:apply-templates>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="sum">
      <xsl:call-template name="add">
        <xsl:with-param name="vectors" select="string($vectors)"/>
      </xsl:call-template>
    </xsl:variable>
    <xsl:variable name="p" select="string($sum)"/>
    <xsl:variable name="descending">
      <xsl:for-each select="$classes">
        <xsl:sort select="substring($p, @at, 14)" data-type="number" order="descending"/>
        <xsl:value-of select="substring($p, @at, 14)"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="least" select="substring($descending, 1, 14) - $tie"/>
    <xsl:variable name="winner" select="string($classes[number(substring($p, @at, 14)) >= $least])"/>
    <xsl:copy>
      <xsl:copy-of select="@* | node()"/>
      <predicted><xsl:value-of select="substring($winner, 2)"/></predicted>
      <xsl:for-each select="$classes">
        <probability class="{substring(., 2)}">
          <xsl:value-of
              select="format-number(substring($p, @at, 14), '0.##########')"/>
        </probability>
      </xsl:for-each>
    </xsl:copy>
  </xsl:template>

  <!-- The walk writes a weighted vector for each leaf that the record reaches. -->
  <xsl:template match="node[@p]" mode="walk">
    <xsl:param name="weight"/>
    <xsl:variable name="p" select="string(@p)"/>
    <xsl:for-each select="$classes">
      <xsl:value-of select="concat(format-number(
          $weight * substring($p, @at, 14), '0.000000000000'), ' ')"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:template match="node" mode="walk">
    <xsl:param name="record"/>
    <xsl:param name="weight"/>
    <xsl:variable name="outcome">
      <xsl:apply-templates select="key('attribute', @attribute)" mode="test">
        <xsl:with-param name="record" select="$record"/>
        <xsl:with-param name="limit" select="string(@limit)"/>
      </xsl:apply-templates>
    </xsl:variable>
    <xsl:variable name="met" select="branch[contains(@test, concat(' ', $outcome, ' '))]"/>
    <xsl:for-each select="$met | branch[not($met) and @share > 0]">
      <xsl:apply-templates select="key('node', @to)" mode="walk">
        <xsl:with-param name="record" select="$record"/>
        <xsl:with-param name="weight" select="$weight * (count($met) + not($met) * @share)"/>
      </xsl:apply-templates>
    </xsl:for-each>
  </xsl:template>

  <!-- Adding by halves keeps the recursion shallow. -->
  <xsl:template name="add">
    <xsl:param name="vectors"/>
    <xsl:variable name="half" select="$length * floor(string-length($vectors) div $length div 2)"/>
    <xsl:if test="$half = 0"><xsl:value-of select="$vectors"/></xsl:if>
    <xsl:if test="$half > 0">
      <xsl:variable name="pair">
        <xsl:call-template name="add">
          <xsl:with-param name="vectors" select="substring($vectors, 1, $half)"/>
        </xsl:call-template>
        <xsl:call-template name="add">
          <xsl:with-param name="vectors" select="substring($vectors, $half + 1)"/>
        </xsl:call-template>
      </xsl:variable>
      <xsl:for-each select="$classes">
        <xsl:value-of select="concat(format-number(substring($pair, @at, 14)
            + substring($pair, $length + @at, 14), '0.000000000000'), ' ')"/>
      </xsl:for-each>
    </xsl:if>
  </xsl:template>

  <!-- Writes le, gt or a value's code; or nothing, if the value is missing or unseen. -->
  <xsl:template match="attribute" mode="test">
    <xsl:param name="record"/>
    <xsl:param name="limit"/>
    <xsl:variable name="name" select="substring(name, 2)"/>
    <xsl:variable name="tag" select="string(@tag)"/>
    <xsl:variable name="upper" select="string(@upper)"/>
    <xsl:variable name="lower" select="string(@lower)"/>
    <xsl:variable name="exact" select="$record/*[@name = $name or local-name() = $tag and not(@name)]
        | $record/@*[local-name() = $tag]"/>
    <xsl:variable name="field" select="$exact | ($record[not($exact)]/* | $record[not($exact)]/@*)[
        translate(@name, $upper, $lower) = translate($name, $upper, $lower) and @name
        or translate(local-name(), $upper, $lower) = translate($tag, $upper, $lower) and not(@name)]"/>
    <xsl:variable name="text" select="string($field)"/>
    <xsl:variable name="folded" select="translate($text, $upper, $lower)"/>
    <xsl:variable name="key">
      <xsl:if test="@kind = 'date'">
        <xsl:call-template name="date-key">
          <xsl:with-param name="text" select="normalize-space($text)"/>
        </xsl:call-template>
      </xsl:if>
      <xsl:if test="@kind = 'numeric' or number">
        <xsl:call-template name="number-key">
          <xsl:with-param name="text" select="translate(normalize-space($text), 'EINFTY', 'einfty')"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:variable>
    <xsl:choose>
      <xsl:when test="not($field)"/>
      <xsl:when test="value[substring(., 2) = $text]">
        <xsl:value-of select="value[substring(., 2) = $text]/@code"/>
      </xsl:when>
      <xsl:when test="value">
        <xsl:value-of select="(number[@key = string($key)] | word[contains($folded, .)
            and normalize-space($folded) = normalize-space(.)])/@code"/>
      </xsl:when>
      <xsl:when test="string($key)">
        <xsl:variable name="a" select="substring-after($key, ' ')"/>
        <xsl:variable name="b" select="substring-after($limit, ' ')"/>
        <xsl:variable name="first" select="substring-before($key, ' ') - substring-before($limit, ' ')"/>
        <xsl:variable name="second" select="substring-before($a, ' ') - substring-before($b, ' ')"/>
        <xsl:variable name="third" select="substring-after($a, ' ') - substring-after($b, ' ')"/>
        <xsl:choose>
          <xsl:when test="$first > 0 or $first = 0 and ($second > 0 or $second = 0 and $third > 0)">gt</xsl:when>
          <xsl:otherwise>le</xsl:otherwise>
        </xsl:choose>
      </xsl:when>
    </xsl:choose>
  </xsl:template>

  <!--
    libxml2's number() does not round rightly, and Java's takes no exponent. So a number is compared
    by a key of three whole numbers: its magnitude, and two runs of 15 digits, each with its sign.
  -->
  <xsl:template name="number-key">
    <xsl:param name="text"/>
    <xsl:variable name="sign" select="substring('-', 1, starts-with($text, '-'))"/>
    <xsl:variable name="unsigned"
        select="substring($text, 1 + (starts-with($text, '-') or starts-with($text, '+')))"/>
    <xsl:variable name="mantissa" select="substring-before(concat($unsigned, 'e'), 'e')"/>
    <xsl:variable name="after" select="substring-after(concat($unsigned, 'e0'), 'e')"/>
    <xsl:variable name="exponent" select="substring-before(concat($after, 'e'), 'e')"/>
    <xsl:variable name="power" select="number(substring($exponent, 1 + starts-with($exponent, '+')))"/>
    <xsl:variable name="whole" select="substring-before(concat($mantissa, '.'), '.')"/>
    <xsl:variable name="all" select="concat($whole, substring-after($mantissa, '.'))"/>
    <xsl:variable name="lead" select="substring(translate($all, '0', ''), 1, 1)"/>
    <xsl:variable name="zeros" select="string-length(substring-before($all, $lead))"/>
    <xsl:variable name="digits"
        select="concat(substring($all, $zeros + 1), '000000000000000000000000000000')"/>
    <xsl:choose>
      <xsl:when test="$unsigned = 'inf' or $unsigned = 'infinity'">
        <xsl:value-of select="concat($sign, '9999 0 0')"/>
      </xsl:when>
      <xsl:when test="$all = '' or translate($all, '0123456789', '') or $power != floor($power)"/>
      <xsl:when test="$lead = '' or string-length($whole) - $zeros + $power &lt; -900">0 0 0</xsl:when>
      <xsl:otherwise>
        <xsl:value-of select="concat($sign, 1000 + string-length($whole) - $zeros + $power, ' ',
            $sign, substring($digits, 1, 15), ' ', $sign, substring($digits, 16, 15))"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The key of an ISO 8601 time is its seconds since 1970 in UTC, and its microseconds. -->
  <xsl:template name="date-key">
    <xsl:param name="text"/>
    <xsl:variable name="month" select="number(substring($text, 6, 2))"/>
    <xsl:variable name="day" select="number(substring($text, 9, 2))"/>
    <!-- Counting from March puts the leap day last. -->
    <xsl:variable name="year" select="substring($text, 1, 4) - ($month &lt; 3)"/>
    <xsl:variable name="days" select="365 * $year + floor($year div 4) - floor($year div 100)
        + floor($year div 400) + floor((153 * (($month + 9) mod 12) + 2) div 5) + $day - 719469"/>
    <xsl:variable name="time" select="translate(substring($text, 12), ',: ', '.')"/>
    <xsl:variable name="clock" select="substring-before(concat(translate($time, '+-', 'ZZ'), 'Z'), 'Z')"/>
    <xsl:variable name="hms" select="concat($clock, '000000')"/>
    <xsl:variable name="zone" select="concat(substring($time, string-length($clock) + 2), '0000')"/>
    <xsl:variable name="offset" select="(1 - 2 * contains($time, '-'))
        * (60 * substring($zone, 1, 2) + substring($zone, 3, 2))"/>
    <xsl:variable name="minutes"
        select="1440 * $days + 60 * substring($hms, 1, 2) + substring($hms, 3, 2) - $offset"/>
    <xsl:variable name="seconds" select="60 * $minutes + substring($hms, 5, 2)"/>
    <xsl:if test="translate(substring($text, 1, 10), '123456789', '000000000') = '0000-00-00'
        and $seconds = $seconds and $month >= 1 and 12 >= $month and $day >= 1 and 31 >= $day">
      <xsl:value-of select="concat(format-number($seconds, '0'), ' ',
          substring(concat(substring-after($clock, '.'), '000000'), 1, 6), ' 0')"/>
    </xsl:if>
  </xsl:template>

  <!-- Names and values start with =, so that none is stripped as white space. -->
  {{model}}
</xsl:stylesheet>
