<?php

declare(strict_types=1);

namespace Flashgate;

/** The JWT from which flashgate learns who a visitor is, without asking the shop. */
final class BuyerToken
{
    public static function sign(Account $account, int $expires, string $secret): string
    {
        $claims = [
            'sub' => $account->id, 'exp' => $expires, 'created_at' => $account->createdAt, 'orders' => $account->paidOrders,
            'roles' => array_slice($account->roles, 0, Account::MAX_ROLES),
        ];
        $signed = self::encode('{"alg":"HS256","typ":"JWT"}') . '.' . self::encode(json_encode($claims, JSON_THROW_ON_ERROR));
        return "$signed." . self::encode(hash_hmac('sha256', $signed, $secret, true));
    }

    private static function encode(string $bytes): string
    {
        return sodium_bin2base64($bytes, SODIUM_BASE64_VARIANT_URLSAFE_NO_PADDING);
    }
}
