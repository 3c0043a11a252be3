<?php

declare(strict_types=1);

namespace Flashgate;

/** Makes the marks by which flashgate tells that two orders are of one household, without seeing an address. */
final class Household
{
    private const MAX_MARKS = 8;
    /** Carriers' names for lockers and counters, which strangers share. */
    private const PICKUP_POINT = '/packstation|postfiliale|paketshop|parcelshop|parcellocker|pickuppoint|pointrelais|paczkomat/';
    /** The calling codes of one and two digits. All others have three. */
    private const CALLING_CODE = '/^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})/';
    /** Strangers type the same filler into a field that they must not leave empty. */
    private const FILLER = '/^\d{0,5}$|^(\d)\1+$|(\d)\2{6}$|^123456(7|78|789|7890)?$|12345678$|87654321/D';

    /** @param string $key flashgate must not have it, or it could try every phone number. */
    public function __construct(#[\SensitiveParameter] private readonly string $key)
    {
    }

    /**
     * @param list<Address> $addresses
     * @param list<string> $emails
     * @param list<string> $phones
     * @return list<string>
     */
    public function marks(array $addresses, array $emails, array $phones): array
    {
        $facts = array_unique(array_filter([
            ...array_map(self::address(...), $addresses),
            ...array_map(self::email(...), $emails),
            ...array_merge(...array_map(self::phone(...), $phones)),
        ]));
        $mark = fn (string $fact): string => substr(hash_hmac('sha256', $fact, $this->key), 0, 32);
        return array_map($mark, array_slice($facts, 0, self::MAX_MARKS));
    }

    /** A town has several names, so it counts only where there is no postcode. */
    private static function address(Address $it): ?string
    {
        [$street, $country] = [self::bare($it->street), self::bare($it->country)];
        $postcode = substr(self::bare($it->postcode), 0, $country === 'us' ? 5 : null); // ZIP+4 is optional
        $place = $postcode === '' ? self::bare($it->city) : $postcode;
        return $street === '' || preg_match(self::PICKUP_POINT, $street) === 1 ? null : "address $country $place $street";
    }

    private static function email(string $typed): ?string
    {
        [$name, $domain] = explode('@', self::fold($typed), 2) + [1 => ''];
        [$name, $domain] = [self::bare(explode('+', $name)[0]), self::bare($domain)];
        return $name === '' || $domain === '' ? null : "email $name " . ($domain === 'googlemailcom' ? 'gmailcom' : $domain);
    }

    /** @return list<string> A number with a calling code also counts without it, as it is dialled at home. */
    private static function phone(string $typed): array
    {
        $dialled = (string) preg_replace('/[^\d+]/', '', self::fold($typed));
        $forms = [ltrim(str_replace('+', '', $dialled), '0')];
        if (str_starts_with($dialled, '+') || str_starts_with($dialled, '00')) {
            $forms[] = ltrim(preg_replace(self::CALLING_CODE, '', $forms[0]), '0');
        } elseif (preg_match('/^1\d{10}$/D', $forms[0]) === 1) { // North Americans write their code without the +
            $forms[] = substr($forms[0], 1);
        }
        $isFiller = preg_match(self::FILLER, end($forms)) === 1;
        return $isFiller ? [] : array_map(static fn (string $digits): string => "phone $digits", $forms);
    }

    /**
     * Only the letters and digits, without loose accents and invisible signs. Japanese addresses often have the long vowel's stroke
     * for a hyphen.
     */
    private static function bare(string $text): string
    {
        return (string) preg_replace('/[^\p{L}\p{M}\p{N}]+|[\x{300}-\x{36f}\x{fe00}-\x{fe0f}]|(?<=\d)ー/u', '', self::fold($text));
    }

    /** One case and one width. WordPress also runs without mbstring. */
    private static function fold(string $text): string
    {
        return extension_loaded('mbstring')
            ? mb_convert_case(mb_convert_kana($text, 'aKV', 'UTF-8'), MB_CASE_FOLD, 'UTF-8')
            : strtolower($text);
    }
}
