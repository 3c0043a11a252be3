<?php

declare(strict_types=1);

namespace Flashgate;

/** What the connection code of `flashgate init` holds. */
final class Connection
{
    private const MAX_BYTES = 8192;

    private function __construct(
        public readonly string $address,
        public readonly string $token,
        public readonly string $buyerSecret,
    ) {
    }

    /** Returns null for anything but a whole code. A terminal or a mail may have wrapped it, or put it in quotes. */
    public static function read(#[\SensitiveParameter] string $code): ?self
    {
        $bare = strlen($code) > self::MAX_BYTES ? null : preg_replace('/[\s\p{Z}\p{Pi}\p{Pf}"\'`]+/u', '', $code);
        if (preg_match('/^fg1\.([\w-]+)=*$/', $bare ?? '', $found) !== 1) {
            return null;
        }
        $fields = (array) json_decode((string) base64_decode(strtr($found[1], '-_', '+/'), true), true);
        $patterns = [
            'admin_url' => '~^https?://[^\s/?#@<>"]+(/[^\s?#<>"]*)?$~iD',
            'token' => '/^[!-~][ -~]*$/D',
            'buyer_secret' => '/./s',
        ];
        foreach ($patterns as $name => $pattern) {
            if (!is_string($fields[$name] ?? null) || preg_match($pattern, $fields[$name]) !== 1) {
                return null;
            }
        }
        return new self(rtrim($fields['admin_url'], '/'), $fields['token'], $fields['buyer_secret']);
    }
}
